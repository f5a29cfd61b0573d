import type { Adapter } from "../../storage/index.js";
import { requirePermission } from "../access.js";
import { type Caller, HOST, isOperator } from "../caller.js";
import { adapterOf, type Core } from "../core.js";
import { RegistryError } from "../errors.js";
import { ROW_ONLY } from "../projects/change-project.js";
import { newProjectRow } from "../publishing/new-project.js";
import { requireFreeName } from "../publishing/placement.js";
import type { Grant } from "../tokens/token-record.js";
import { principalOf } from "../tokens/verify.js";
import { transact } from "../transaction.js";
import { type Job, mismatch } from "./job.js";
import { MintRefusal } from "./mint-refusal.js";
import {
  currentProjectId,
  isInForce,
  publisherEvent,
  type PublisherRecord,
  readPublishers,
  type StoredPublisher,
  storedPublisher,
  unchanged,
} from "./records.js";
import { outlivesCreation, settlePending } from "./settle.js";

/** Refuses a caller who could not create the project by uploading to it. */
export async function requireMayCreate(core: Core, caller: Caller, name: string): Promise<void> {
  await requirePermission(core, caller, "publish", name);
  if (!isOperator(caller)) await requireFreeName(core, name);
}

/**
 * Lets a job into a project, if a publisher of it matches. A pending publisher first creates the
 * project, and one without an owner id first takes the job's.
 */
export async function admitJob(core: Core, job: Job, name: string): Promise<Grant | undefined> {
  const found = await findPublisher(adapterOf(core), job, name);
  if (found?.match.value.projectId === null) await createProject(core, job, found.match.value);

  return transact<Grant | undefined>(core, HOST, name, async (adapter) => {
    const { match } = (await findPublisher(adapter, job, name)) ?? {};
    if (match === undefined || match.value.projectId === null) return { result: undefined };
    const grant = { project: name, projectId: match.value.projectId };
    if (match.value.ownerId !== undefined || job.ownerId === undefined) {
      return { result: { ...grant, publisher: unchanged(match) } };
    }
    const pinned = storedPublisher({ ...match.value, ownerId: job.ownerId });
    return {
      result: { ...grant, publisher: unchanged(pinned) },
      change: { expect: [unchanged(match)], putRecords: [pinned] },
      events: [publisherEvent("publisherActivated", pinned.value)],
    };
  });
}

/** The registrant's rights are those of today: they may have left, or the name may be in use. */
async function createProject(core: Core, job: Job, pending: PublisherRecord): Promise<void> {
  const name = pending.project;
  const registrant = await registrantOf(core, pending);
  await transact(core, registrant, name, async (adapter) => {
    const found = await findPublisher(adapter, job, name);
    const { projectId, createdBy } = found?.match.value ?? {};
    if (!found || projectId !== null || createdBy !== pending.createdBy)
      return { result: undefined };
    await requireMayCreate(core, registrant, name).catch((error: unknown) => {
      if (!(error instanceof RegistryError && error.code === "forbidden")) throw error;
      throw cannotCreate(name, error.message);
    });
    const row = newProjectRow(registrant, name, name, found.serial);
    const kept = found.records.filter((record) => outlivesCreation(record, registrant));
    const { expect, events, ...records } = settlePending(found.records, kept, row);
    const change = {
      expect: [...expect, { project: name, serial: found.serial }],
      project: { row },
    };
    return { result: undefined, change: { ...change, ...records }, events };
  });
}

async function findPublisher(
  adapter: Adapter,
  job: Job,
  name: string,
): Promise<
  { match: StoredPublisher; records: StoredPublisher[]; serial: number | null } | undefined
> {
  const before = await adapter.getProject(name, ROW_ONLY);
  const records = await readPublishers(adapter, name);
  const project = await adapter.getProject(name, ROW_ONLY);
  // Another job of the same workflow may have made the project between the reads.
  if (currentProjectId(before) !== currentProjectId(project))
    return findPublisher(adapter, job, name);
  const matches = records.filter(
    (record) => isInForce(record, project) && mismatch(record.value, job) === undefined,
  );
  const match = matches.find(({ value }) => value.environment) ?? matches[0];
  return match && { match, records, serial: project?.serial ?? null };
}

async function registrantOf(core: Core, record: PublisherRecord): Promise<Caller> {
  if (record.createdBy === null) return HOST;
  const principal = await principalOf(core, {
    user: record.createdBy,
    operator: record.byOperator,
  });
  if (principal !== undefined) return { principal };
  throw cannotCreate(record.project, "The user who registered it is no longer known.");
}

function cannotCreate(name: string, cause: string): MintRefusal {
  const message = `The pending publisher cannot create the project ${name}. ${cause}`;
  return new MintRefusal("invalid-pending-publisher", message);
}
