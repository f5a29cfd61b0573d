import type { BlobStore } from "./blobs.js";
import type { Change, CommitResult } from "./change.js";
import type { JournalEntry, JournalQuery } from "./journal.js";
import type { RecordKey, RecordQuery, StoredRecord } from "./records.js";
import type { Source } from "./source.js";

/**
 * Writable storage. It holds no policy: it stores what it is given and checks expectations.
 *
 * Once a commit has resolved, every read that starts later, in any process, sees all of it.
 */
export interface Adapter extends Source, BlobStore {
  /** One record, or `undefined`. */
  getRecord(key: RecordKey): Promise<StoredRecord | undefined>;

  /** Up to `limit` records in byte order of id. A shorter page is the last. */
  listRecords(query: RecordQuery): Promise<readonly StoredRecord[]>;

  /**
   * Up to `limit` entries in order of position. A shorter page is the last.
   *
   * Positions follow commit order: once a reader has seen one, no lower one ever appears. An
   * auto-increment column does not give that. Each request asks this, so it should be fast.
   */
  readJournal(query: JournalQuery): Promise<readonly JournalEntry[]>;

  /** The highest position in the journal, or 0, at a cost that does not grow with the journal. */
  lastPosition(): Promise<number>;

  /**
   * Applies all of a change, durably, or none of it, as if no other commit ran meanwhile.
   *
   * If an expectation fails it changes nothing and resolves to `{ committed: false }`. It rejects
   * only for an outage, after which the change may be there, whole, or not at all. It keeps no
   * reference to the objects that it was given.
   */
  commit(change: Change): Promise<CommitResult>;
}
