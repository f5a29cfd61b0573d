import type { Change, CommitResult, ProjectChange } from "../../lib/storage/index.js";
import { insertRows, putRows, runForKeys } from "./batches.js";
import type { Value } from "./drivers/driver.js";
import { expectationsHold, idsByKind } from "./expectations.js";
import { lockForWriting } from "./migration.js";
import type { Schema } from "./schema.js";
import type { Session } from "./session.js";

/**
 * Turns a change into rows, and returns the transaction that writes them. All encoding is done here
 * and now, so that the write lock is held briefly and the caller's objects are not read again.
 */
export function planCommit(
  schema: Schema,
  change: Change,
): (session: Session) => Promise<CommitResult> {
  const expectations = (change.expect ?? []).map((expected) => ({ ...expected }));
  const appendToJournal = planJournal(schema, change);
  const writeProject = change.project && planProject(schema, change.project);
  const writeRecords = planRecords(schema, change);

  return (session) =>
    session.transaction(async () => {
      await lockForWriting(session, schema);
      if (!(await expectationsHold(session, schema, expectations))) return { committed: false };
      const positions = await appendToJournal(session);
      await writeProject?.(session, positions.at(-1));
      await writeRecords(session);
      return { committed: true, positions };
    });
}

function planJournal(
  schema: Schema,
  { journal = [] }: Change,
): (session: Session) => Promise<number[]> {
  const table = schema.tables.journal;
  const entries = journal.map(({ position, ...entry }) => ({
    position,
    project: entry.project,
    data: encode(schema, entry),
  }));

  return async (session) => {
    if (entries.length === 0) return [];
    // Positions are handed out under the write lock, so they follow commit order.
    const [head] = await session.run(`select max(position) as position from ${table.name}`);
    let last = Number(head?.position ?? 0);
    const rows = entries.map(({ position, project, data }): [number, Value, Value] => {
      last = position ?? last + 1;
      return [last, project, data];
    });
    await insertRows(session, table, rows);
    return rows.map(([position]) => position);
  };
}

function planProject(
  schema: Schema,
  change: ProjectChange,
): (session: Session, position: number | undefined) => Promise<void> {
  const { dialect, tables } = schema;
  const { name, serial: givenSerial } = change.row;
  const data = encode(schema, change.row);
  const releases = (change.putReleases ?? []).map((row) => [name, row.key, encode(schema, row)]);
  const files = (change.putFiles ?? []).map((row) => [
    name,
    row.filename,
    row.release,
    encode(schema, row),
  ]);
  const deletedReleases = [...(change.deleteReleases ?? [])];
  const deletedFiles = [...(change.deleteFiles ?? [])];
  const deleteReleases = `delete from ${tables.releases.name} where project = ? and version in`;
  const deleteFiles = `delete from ${tables.files.name} where project = ? and filename in`;

  return async (session, position) => {
    const serial = givenSerial ?? position;
    if (serial === undefined)
      throw new TypeError("A change to a project needs a journal entry or a serial.");
    await putRows(session, dialect, tables.projects, [[name, serial, data]]);
    await runForKeys(session, deleteFiles, [name], deletedFiles);
    await runForKeys(session, deleteReleases, [name], deletedReleases);
    await putRows(session, dialect, tables.releases, releases);
    await putRows(session, dialect, tables.files, files);
  };
}

function planRecords(schema: Schema, change: Change): (session: Session) => Promise<void> {
  const table = schema.tables.records;
  const deleted = idsByKind(change.deleteRecords ?? []);
  const rows = (change.putRecords ?? []).map(({ kind, id, revision, value }) => [
    kind,
    id,
    encode(schema, revision),
    encode(schema, value),
  ]);

  return async (session) => {
    for (const [kind, ids] of deleted) {
      await runForKeys(session, `delete from ${table.name} where kind = ? and id in`, [kind], ids);
    }
    await putRows(session, schema.dialect, table, rows);
  };
}

/** JSON spells NUL and lone surrogates as escapes, which every database can hold. */
function encode({ dialect }: Schema, value: object | string): Value {
  return dialect.encode(JSON.stringify(value));
}
