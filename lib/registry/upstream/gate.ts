import type { Source } from "../../storage/index.js";

/** Which cached upstream files to remove. With neither limit, none is. */
export interface EvictionOptions {
  /** Removes what nobody has asked for in this many days. */
  readonly olderThanDays?: number;
  /** Then removes the least recently used, until the rest fits in this many bytes. */
  readonly maxBytes?: number;
  /** Without it, nothing is removed and the report says what would be. */
  readonly apply?: boolean;
}

/** What an eviction removed, or would remove, and what stays. */
export interface EvictionReport {
  readonly applied: boolean;
  readonly evicted: readonly { project: string; filename: string; size: number }[];
  readonly evictedBytes: number;
  readonly keptBytes: number;
}

/** An upstream index. It lists no projects, so that the root list and stats hold only our own. */
export interface UpstreamGate extends Source {
  /** Whether a project of this name has ever come from upstream. It asks only our storage. */
  hasServed(name: string): Promise<boolean>;

  /** The upstream's JSON API document for a project or release. File URLs are still its own. */
  getDocument(name: string, version?: string): Promise<object | undefined>;

  /** The length of a blob whose page gives none, if it can be learned. May start its download. */
  measureBlob(key: string): Promise<number | undefined>;

  /** Removes cached files, which are fetched again when next wanted. */
  evict(options: EvictionOptions): Promise<EvictionReport>;
}
