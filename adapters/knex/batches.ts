import type { Dialect } from "./dialects.js";
import type { Row, Value } from "./drivers/driver.js";
import type { Table } from "./schema.js";
import type { Session } from "./session.js";

/** Few sizes make few statements to prepare. The largest stays under old SQLite's 999 values. */
const BATCH_SIZES = [200, 40, 8];
/** Well under MySQL's `max_allowed_packet`. A larger row travels alone. */
const BATCH_LENGTH = 1024 * 1024;

/** Inserts rows, each with a value for every column. */
export function insertRows(
  session: Session,
  table: Table,
  rows: readonly Value[][],
): Promise<void> {
  return insert(session, table, rows, "");
}

/** Inserts rows, or replaces those that have their keys. */
export function putRows(
  session: Session,
  dialect: Dialect,
  table: Table,
  rows: readonly Value[][],
): Promise<void> {
  const others = Object.keys(table.columns).filter((column) => !table.key.includes(column));
  return insert(session, table, rows, dialect.orReplace(table.key, others));
}

/** Runs a statement that ends with `in` on a list of any length, and gathers the results. */
export async function runForKeys(
  session: Session,
  sql: string,
  values: readonly Value[],
  keys: readonly string[],
): Promise<Row[]> {
  const results: Row[] = [];
  for (const batch of inBatches(keys.map((key) => [key]))) {
    const list = repeat("?", batch.length);
    results.push(...(await session.run(`${sql} (${list})`, [...values, ...batch.flat()])));
  }
  return results;
}

async function insert(
  session: Session,
  table: Table,
  rows: readonly Value[][],
  ending: string,
): Promise<void> {
  const columns = Object.keys(table.columns);
  for (const batch of inBatches(rows)) {
    const tuples = repeat(`(${repeat("?", columns.length)})`, batch.length);
    const sql = `insert into ${table.name} (${columns.join(", ")}) values ${tuples} ${ending}`;
    await session.run(sql, batch.flat());
  }
}

function* inBatches(rows: readonly Value[][]): Generator<Value[][]> {
  for (let start = 0; start < rows.length;) {
    const fits = (size: number): boolean =>
      start + size <= rows.length && lengthOf(rows.slice(start, start + size)) <= BATCH_LENGTH;
    const size = BATCH_SIZES.find(fits) ?? 1;
    yield rows.slice(start, start + size);
    start += size;
  }
}

function lengthOf(rows: readonly Value[][]): number {
  let length = 0;
  for (const row of rows) {
    for (const value of row) if (value && typeof value !== "number") length += value.length;
  }
  return length;
}

function repeat(text: string, count: number): string {
  return Array<string>(count).fill(text).join(", ");
}
