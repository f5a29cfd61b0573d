import { randomBytes } from "node:crypto";
import { normalizeName } from "../python/names.js";
import {
  type ObservationFilter,
  observationFilterSchema,
  type ObservationInfo,
  resolutionRequestSchema,
} from "../schemas/observation-review.js";
import {
  DEFAULT_INSPECTOR_BASE,
  type Observation,
  observationSchemaFor,
} from "../schemas/observation.js";
import { type ProjectRow, type StoredRecord, timestamp } from "../storage/index.js";
import { requireOperator, requireTokenScope, requireWriter } from "./access.js";
import type { Caller } from "./caller.js";
import { readProject } from "./catalog.js";
import { adapterOf, type Core, perCore } from "./core.js";
import { quote, RegistryError } from "./errors.js";
import { inputCheck } from "./input.js";
import { RateLimit } from "./rate-limit.js";
import { newRecord, transact } from "./transaction.js";

/** Events about observations. They move no serial. */
export interface ObservationEvents {
  /** The summary is cut to 500 characters. */
  observationSubmitted: { id: string; kind: Observation["kind"]; summary: string };
  observationResolved: { id: string; note: string | null };
}

/** Users' reports about projects, which operators review. */
export interface ObservationOperations {
  /** Reports a project that the caller may read. */
  submit(project: string, observation: Observation): Promise<ObservationInfo>;
  /** Lists observations, oldest first. For operators. */
  list(filter?: ObservationFilter): Promise<ObservationInfo[]>;
  /** Closes an observation. One that is closed already stays as it is. For operators. */
  resolve(id: string, note?: string): Promise<ObservationInfo>;
}

const SUMMARY_IN_EVENT = 500;
const PAGE_SIZE = 100;
const OBSERVATION_ID = /^[0-9a-f]{20}$/;

const checkFilter = inputCheck("observation filter", observationFilterSchema);
const checkResolution = inputCheck("resolution", resolutionRequestSchema);

const stateOf = perCore(({ settings: { danger, limits } }) => ({
  check: inputCheck(
    "observation",
    observationSchemaFor(danger?.inspectorBase ?? DEFAULT_INSPECTOR_BASE),
  ),
  rate: new RateLimit(limits.observationsPerHour, 3600, "observations an hour for each user"),
  lastTick: 0,
}));

/** Binds the observation operations to a caller. */
export function observationOperations(core: Core, caller: Caller): ObservationOperations {
  return {
    async submit(project, input) {
      await core.freshness.refresh();
      return (await submitObservation(core, caller, project, input)).observation;
    },
    list: (filter = {}) => listObservations(core, caller, filter),
    resolve: (id, note) => resolveObservation(core, caller, id, note),
  };
}

/** Checks and stores an observation. Refresh the cache first. */
export async function submitObservation(
  core: Core,
  caller: Caller,
  name: string,
  input: unknown,
): Promise<{ observation: ObservationInfo; project: ProjectRow }> {
  requireWriter(caller);
  const { kind, summary, inspector_url } = stateOf(core).check(input);
  const { row: project } = await readProject(core, caller, name, { hurry: true });
  requireTokenScope(caller, project);
  const reporter = caller.principal?.username ?? null;
  if (reporter !== null) stateOf(core).rate.take(reporter);

  const id = newId(core);
  const observation: ObservationInfo = {
    id,
    project: project.name,
    kind,
    summary,
    inspectorUrl: inspector_url ?? null,
    reporter,
    createdAt: timestamp(),
    resolvedAt: null,
    resolvedBy: null,
    note: null,
  };
  const details = { id, kind, summary: summary.slice(0, SUMMARY_IN_EVENT) };
  return transact(core, caller, `observation ${id}`, async () => ({
    result: { observation, project },
    change: { putRecords: [newRecord("observation", id, observation)] },
    events: [{ action: "observationSubmitted", project: project.name, details }],
  }));
}

/** Starts with the time, made to rise even within a millisecond, so that storage lists in order. */
function newId(core: Core): string {
  const state = stateOf(core);
  state.lastTick = Math.max(state.lastTick + 1, Date.now() * 1000);
  return state.lastTick.toString(16).padStart(14, "0") + randomBytes(3).toString("hex");
}

async function listObservations(
  core: Core,
  caller: Caller,
  filter: ObservationFilter,
): Promise<ObservationInfo[]> {
  requireOperator(caller, "list observations");
  const { project, status = "open", after, limit = Infinity } = checkFilter(filter);
  const isWanted = (observation: ObservationInfo): boolean =>
    (project === undefined || observation.project === normalizeName(project)) &&
    (status === "all" || (status === "open") === (observation.resolvedAt === null));

  const found: ObservationInfo[] = [];
  let page: readonly StoredRecord[] = [];
  do {
    const query = { kind: "observation", after: page.at(-1)?.id ?? after, limit: PAGE_SIZE };
    page = await adapterOf(core).listRecords(query);
    found.push(...page.map(({ value }) => ({ ...(value as ObservationInfo) })).filter(isWanted));
  } while (page.length === PAGE_SIZE && found.length < limit);
  return found.slice(0, limit);
}

async function resolveObservation(
  core: Core,
  caller: Caller,
  id: string,
  text: string | undefined,
): Promise<ObservationInfo> {
  requireOperator(caller, "resolve observations");
  const note = checkResolution({ note: text }).note || null;
  return transact(core, caller, `observation ${id}`, async (adapter) => {
    const key = { kind: "observation", id };
    const stored = OBSERVATION_ID.test(id) ? await adapter.getRecord(key) : undefined;
    if (stored === undefined) {
      throw new RegistryError("not_found", `No observation has the id ${quote(id)}.`);
    }
    const observation = { ...(stored.value as ObservationInfo) };
    requireTokenScope(caller, observation.project);
    if (observation.resolvedAt !== null) return { result: observation };

    const resolvedBy = caller.principal?.username ?? null;
    const resolved = { ...observation, resolvedAt: timestamp(), resolvedBy, note };
    return {
      result: resolved,
      change: {
        expect: [{ ...key, revision: stored.revision }],
        putRecords: [newRecord("observation", id, resolved)],
      },
      events: [{ action: "observationResolved", project: resolved.project, details: { id, note } }],
    };
  });
}
