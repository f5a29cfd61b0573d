import type { Adapter } from "./adapter.js";
import type { StoredRecord } from "./records.js";

const PAGE_SIZE = 500;

/** Yields every record of a kind whose id starts with the prefix, a page at a time. */
export async function* eachRecord(
  storage: Pick<Adapter, "listRecords">,
  kind: string,
  prefix?: string,
): AsyncGenerator<StoredRecord> {
  let page: readonly StoredRecord[] = [];
  do {
    page = await storage.listRecords({ kind, prefix, after: page.at(-1)?.id, limit: PAGE_SIZE });
    yield* page;
  } while (page.length === PAGE_SIZE);
}
