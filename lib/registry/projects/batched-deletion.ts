import { parseVersion } from "../../python/version.js";
import type { Project } from "../../storage/index.js";
import type { Caller } from "../access/caller.js";
import { isQuarantined } from "../catalog/project-view.js";
import { adapterOf, type Index } from "../kernel/deployment.js";
import { ROW_ONLY } from "../kernel/releases.js";
import { giveWay } from "../kernel/slices.js";
import {
  changeProject,
  type DeletionReason,
  type ProjectEdit,
  readStored,
} from "./change-project.js";
import { releaseRemoval } from "./deletion.js";
import type { WholeRelease } from "./stale-releases.js";

/** Releases to delete, and the moment at which they were chosen. */
export interface DeletionPlan {
  readonly project: Project;
  /** The end of the journal just before the project was read. */
  readonly position: number;
  readonly releases: readonly WholeRelease[];
  readonly reason?: DeletionReason | undefined;
  /** Ends the work after the commit that is under way. */
  readonly signal?: AbortSignal | undefined;
}

/** An upload waits for at most one commit of this size. A larger release still goes whole. */
const FILES_IN_A_COMMIT = 250;
/** Few enough that a cached project catches up, instead of being read again. */
const RELEASES_IN_A_COMMIT = 50;
const JOURNAL_PAGE = 1000;

/**
 * Deletes releases in many small commits, with room for other writers between them, and gives those
 * that went. One that has changed since the plan, or has become the latest, is left.
 */
export async function deleteInBatches(
  index: Index,
  caller: Caller,
  plan: DeletionPlan,
): Promise<WholeRelease[]> {
  const { project: planned, reason, signal } = plan;
  const changedKeys = watchJournal(index, plan);
  const gone = new Set<WholeRelease>();
  for (const batch of batchesOf(plan)) {
    if (signal?.aborted) break;
    await giveWay();
    let going: WholeRelease[] = [];
    await changeProject(index, caller, planned.name, ROW_ONLY, async (now) => {
      const changed = await changedKeys();
      const isAsPlanned = now.id === planned.id && isQuarantined(now) === isQuarantined(planned);
      going = batch.filter(
        ({ row }) => isAsPlanned && !changed.has(row.key) && row.version !== now.latest?.version,
      );
      return going.length > 0 ? removalOf(index, caller, now, going, reason) : undefined;
    });
    for (const release of going) gone.add(release);
  }
  return plan.releases.filter((release) => gone.has(release));
}

/** `now` is the row alone. The rest is read only to find a successor to the newest release. */
async function removalOf(
  index: Index,
  caller: Caller,
  now: Project,
  going: readonly WholeRelease[],
  reason: DeletionReason | undefined,
): Promise<ProjectEdit> {
  const { latest, newest } = now;
  const releases = going.map(({ row }) => row);
  if (releases.some(({ version }) => version === newest?.version)) {
    return releaseRemoval(
      index,
      caller,
      await readStored(index, caller, now.name),
      releases,
      reason,
    );
  }
  const part = { ...now, releases, files: going.flatMap(({ files }) => files) };
  const edit = releaseRemoval(index, caller, part, releases, reason);
  return { ...edit, row: { ...edit.row, latest, newest } };
}

/** The newest release goes last, so that its successor is looked for once, among the fewest. */
function* batchesOf({ project, releases }: DeletionPlan): Generator<WholeRelease[]> {
  const isNewest = ({ row }: WholeRelease): boolean => row.version === project.newest?.version;
  let [batch, files]: [WholeRelease[], number] = [[], 0];
  for (const release of [
    ...releases.filter((each) => !isNewest(each)),
    ...releases.filter(isNewest),
  ]) {
    files += release.files.length;
    if (batch.length === RELEASES_IN_A_COMMIT || (batch.length > 0 && files > FILES_IN_A_COMMIT)) {
      yield batch;
      [batch, files] = [[], release.files.length];
    }
    batch.push(release);
  }
  if (batch.length > 0) yield batch;
}

/** Makes a function that gives the keys of the releases that the journal has named since the plan. */
function watchJournal(index: Index, plan: DeletionPlan): () => Promise<ReadonlySet<string>> {
  const keys = new Set<string>();
  const query = { project: plan.project.name, after: plan.position, limit: JOURNAL_PAGE };
  return async () => {
    for (;;) {
      const entries = await adapterOf(index).readJournal({ ...query });
      for (const { position, details } of entries) {
        const { version } = details as { version?: unknown };
        if (typeof version === "string") keys.add(parseVersion(version)?.canonical ?? version);
        query.after = position;
      }
      if (entries.length < JOURNAL_PAGE) return keys;
    }
  };
}
