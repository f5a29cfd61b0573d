import pLimit from "p-limit";
import {
  Catalog,
  HOST,
  type Index,
  internalsOf,
  type ProjectView,
  RegistryError,
  type RegistryIndex,
} from "../../registry/index.js";
import { explain } from "../failure.js";
import { isRuledOut, type Measure } from "./checks.js";
import type { Pin } from "./locks/lock.js";
import type { Report } from "./report.js";
import {
  type Choice,
  nameOf,
  type Outcome,
  selectAll,
  type Selection,
  selectPinned,
} from "./selection.js";

/** Where files go: into the upstream cache, or into a folder. */
export interface Destination<Held extends Holding = Holding> {
  /** Takes a file with its companions. A `RegistryError` costs that file, and any other ends the run. */
  take(catalog: Catalog, project: string, choice: Choice): Promise<Held>;
  /** Hears of all that is to be kept of a project. */
  finish(catalog: Catalog, view: ProjectView, kept: (Choice & Held)[]): Promise<void> | void;
  /** Hears of a project that could not be looked up, because of an outage. */
  unreachable?(project: string): void;
}

/** A file that a destination has read. */
export interface Holding extends Measure {
  readonly isNew: boolean;
}

/** The projects to look at, each with its pins, or with none if all of it is wanted. */
type Jobs = Map<string, Pin[] | undefined>;

const AT_ONCE = 8;

/** Brings the files that some pins name, or with none all of the index's own, to a destination. */
export async function gather<Held extends Holding>(
  api: RegistryIndex,
  pins: readonly Pin[] | undefined,
  destination: Destination<Held>,
  report: Report,
): Promise<void> {
  const { index } = internalsOf(api);
  const fileTurn = pLimit(AT_ONCE);
  let fatal: { error: unknown } | undefined;

  /** After a fatal error nothing new starts, and what is under way ends before storage closes. */
  async function unlessFailed(work: () => Promise<void>): Promise<void> {
    if (!fatal) await work().catch((error: unknown) => void (fatal ??= { error }));
  }

  async function gatherProject(project: string, wanted: Pin[] | undefined): Promise<void> {
    const found = await lookUp(index, project, wanted).catch(refusalOnly);
    if (found instanceof RegistryError) {
      if (found.code !== "not_found") destination.unreachable?.(project);
      const reason = found.code === "not_found" ? await whyAbsent(api, project) : explain(found);
      if (!wanted) report.miss({ name: project, reason });
      for (const pin of wanted ?? []) report.miss({ name: nameOf(pin), where: pin.where, reason });
      return;
    }
    const { catalog, view, selection } = found;
    const outcomes = new Map<string, Outcome>();
    const kept: (Choice & Held)[] = [];
    async function take(choice: Choice): Promise<void> {
      const { filename } = choice.file;
      const held = await destination.take(catalog, project, choice).catch(refusalOnly);
      if (held instanceof RegistryError)
        return void outcomes.set(filename, { failure: explain(held) });
      outcomes.set(filename, held);
      if (!isAccepted(choice, held)) return;
      kept.push({ ...choice, ...held });
      const { size, digests, isNew } = held;
      const { version } = choice.release;
      report.take({ project, version, filename, size, sha256: digests.sha256, isNew });
    }
    await fileTurn.map(selection.choices, (choice) => unlessFailed(() => take(choice)));
    if (fatal) return;
    selection.settle(outcomes, report);
    await destination.finish(catalog, view, kept);
  }

  const jobs = pins ? byProject(pins) : await ownProjects(index);
  report.begin(jobs.size);
  await pLimit(AT_ONCE).map(jobs, async ([project, wanted]) => {
    await unlessFailed(() => gatherProject(project, wanted));
    report.advance({ projects: 1 });
  });
  if (fatal) throw fatal.error;
}

/** Whether bytes with these hashes are what at least one of a choice's pins means, if it has any. */
export function isAccepted({ pins }: Pick<Choice, "pins">, { digests }: Measure): boolean {
  return pins.length === 0 || pins.some((pin) => !isRuledOut(pin, digests));
}

/** For a `catch`: gives the index's refusal or outage as a value, and throws anything else. */
export function refusalOnly(error: unknown): RegistryError {
  if (error instanceof RegistryError) return error;
  throw error;
}

function byProject(pins: readonly Pin[]): Jobs {
  const jobs: Jobs = new Map();
  for (const pin of pins) {
    const group = jobs.get(pin.project) ?? [];
    group.push(pin);
    jobs.set(pin.project, group);
  }
  return jobs;
}

async function ownProjects(index: Index): Promise<Jobs> {
  const { projects } = await (await Catalog.open(index, HOST)).projects();
  return new Map(projects.map(({ name }) => [name, undefined]));
}

/** Opens a catalog for each project, so that a long run sees a block that is added meanwhile. */
async function lookUp(
  index: Index,
  project: string,
  pins: Pin[] | undefined,
): Promise<{ catalog: Catalog; view: ProjectView; selection: Selection }> {
  const catalog = await Catalog.open(index, HOST);
  const view = await catalog.project(project);
  return { catalog, view, selection: await (pins ? selectPinned(view, pins) : selectAll(view)) };
}

async function whyAbsent(api: RegistryIndex, project: string): Promise<string> {
  const absent = "The index has no such project.";
  const explanation = await api.explain(project).catch(refusalOnly);
  if (explanation instanceof RegistryError) return absent;
  const upstreams = explanation.places.filter(({ upstream }) => upstream !== null);
  if (upstreams.length === 0) return `${absent} It has no upstream: give --upstream or --config.`;
  return [absent, ...upstreams.map(({ upstream, reason }) => `${upstream}: ${reason}`)].join(" ");
}
