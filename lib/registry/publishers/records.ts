import { createHash } from "node:crypto";
import type { Publisher } from "../../schemas/publisher.js";
import {
  type Adapter,
  eachRecord,
  type ProjectRow,
  type StoredRecord,
} from "../../storage/index.js";
import type { NewEvent } from "../events.js";
import { newRecord } from "../transaction.js";
import { environmentKey, foldCase, type JobRule } from "./job.js";

/** The value of a `publisher` record, whose id is `<project>/<publisher id>`. */
export interface PublisherRecord extends Omit<Publisher, "pending"> {
  /** The id of its project, which a later one of the same name lacks. Null while it is pending. */
  readonly projectId: string | null;
  readonly byOperator: boolean;
}

/** A `publisher` record as storage holds it. */
export type StoredPublisher = StoredRecord & { readonly value: PublisherRecord };

/** What the journal says about a publisher. */
export type PublisherDetails = JobRule & { id: string };

/** A project's row, live or a tombstone, or `undefined` if there never was one. */
type MaybeProject = Pick<ProjectRow, "id" | "deleted"> | undefined;

/** Equal for all spellings of one publisher, so that it cannot be registered twice. */
export function publisherIdOf({
  kind,
  issuer,
  repository,
  workflow,
  environment,
}: JobRule): string {
  const parts = [issuer, foldCase(repository), workflow, environmentKey(kind, environment ?? "")];
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 24);
}

/** A publisher's record to put, with a fresh revision. */
export function storedPublisher(value: PublisherRecord): StoredPublisher {
  return { ...newRecord("publisher", `${value.project}/${value.id}`, value), value };
}

/** The records of one project's publishers, or of all. */
export async function readPublishers(
  adapter: Adapter,
  project?: string,
): Promise<StoredPublisher[]> {
  const records: StoredPublisher[] = [];
  for await (const record of eachRecord(adapter, "publisher", project && `${project}/`)) {
    records.push(record as StoredPublisher);
  }
  return records;
}

/** What a publisher's `projectId` must be now. */
export function currentProjectId(project: MaybeProject): string | null {
  return project === undefined || project.deleted ? null : (project.id ?? "");
}

/** False for a record that lost a race with its project's creation or deletion: it means nothing. */
export function isInForce({ value }: StoredPublisher, project: MaybeProject): boolean {
  return value.projectId === currentProjectId(project);
}

/** What to expect of a record that a decision relied on. */
export function unchanged({ kind, id, revision }: StoredRecord): Omit<StoredRecord, "value"> {
  return { kind, id, revision };
}

/** A publisher as callers see it. */
export function describePublisher(record: PublisherRecord): Publisher {
  const { project, projectId, createdBy, createdAt } = record;
  return { ...detailsOf(record), project, pending: projectId === null, createdBy, createdAt };
}

/** An event about a publisher. */
export function publisherEvent(
  action: "publisherAdded" | "publisherActivated" | "publisherRemoved",
  record: PublisherRecord,
): NewEvent {
  return { action, project: record.project, details: detailsOf(record) };
}

function detailsOf(record: PublisherRecord): PublisherDetails {
  const { id, kind, issuer, repository, workflow, environment, ownerId } = record;
  const optional = { ...(environment && { environment }), ...(ownerId && { ownerId }) };
  return { id, kind, issuer, repository, workflow, ...optional };
}
