import type { Expectation, RecordKey } from "../../lib/storage/index.js";
import { runForKeys } from "./batches.js";
import { parseColumn, type Schema } from "./schema.js";
import type { Session } from "./session.js";

/** Whether the database is as the writer saw it. The caller holds the write lock. */
export async function expectationsHold(
  session: Session,
  { tables }: Schema,
  expectations: readonly Expectation[],
): Promise<boolean> {
  const ofProjects = expectations.filter((expected) => "serial" in expected);
  const ofRecords = expectations.filter((expected) => "revision" in expected);

  const selectSerials = `select name, serial from ${tables.projects.name} where name in`;
  const projects = await runForKeys(
    session,
    selectSerials,
    [],
    ofProjects.map(({ project }) => project),
  );
  const serials = new Map(projects.map((row) => [String(row.name), Number(row.serial)]));
  if (ofProjects.some(({ project, serial }) => (serials.get(project) ?? null) !== serial))
    return false;

  const selectRevisions = `select id, revision from ${tables.records.name} where kind = ? and id in`;
  const revisions = new Map<string, Map<string, string>>();
  for (const [kind, ids] of idsByKind(ofRecords)) {
    const rows = await runForKeys(session, selectRevisions, [kind], ids);
    revisions.set(kind, new Map(rows.map((row) => [String(row.id), parseColumn(row.revision)])));
  }
  return ofRecords.every(
    ({ kind, id, revision }) => (revisions.get(kind)?.get(id) ?? null) === revision,
  );
}

/** Groups keys, so that one statement can name many records by index. */
export function idsByKind(keys: readonly RecordKey[]): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const { kind, id } of keys) {
    const ids = groups.get(kind) ?? [];
    ids.push(id);
    groups.set(kind, ids);
  }
  return groups;
}
