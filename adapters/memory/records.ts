import type { RecordKey, RecordQuery, StoredRecord } from "../../lib/storage/index.js";
import { firstIndex } from "./search.js";

/** The records of each kind, in order of id. */
export class Records {
  readonly #byKind = new Map<string, StoredRecord[]>();

  get(key: RecordKey): StoredRecord | undefined {
    const { records, index, found } = this.#locate(key);
    return found ? records[index] : undefined;
  }

  list({ kind, prefix = "", after, limit }: RecordQuery): StoredRecord[] {
    const records = this.#byKind.get(kind) ?? [];
    const start = firstIndex(
      records,
      ({ id }) => id >= prefix && (after === undefined || id > after),
    );
    return records.slice(start, start + limit).filter(({ id }) => id.startsWith(prefix));
  }

  put(record: StoredRecord): void {
    const { records, index, found } = this.#locate(record);
    records.splice(index, found ? 1 : 0, record);
    this.#byKind.set(record.kind, records);
  }

  delete(key: RecordKey): void {
    const { records, index, found } = this.#locate(key);
    if (found) records.splice(index, 1);
  }

  #locate({ kind, id }: RecordKey): { records: StoredRecord[]; index: number; found: boolean } {
    const records = this.#byKind.get(kind) ?? [];
    const index = firstIndex(records, (record) => record.id >= id);
    return { records, index, found: records[index]?.id === id };
  }
}
