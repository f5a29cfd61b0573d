import { PackagingError } from "./errors.js";

/** What bounds the time and memory spent on one archive. */
export interface ArchiveLimits {
  /** The size of `METADATA` or `PKG-INFO`. */
  metadataBytes: number;
  /** How many files and folders it holds. */
  archiveEntries: number;
  /** The size of all that it holds, unpacked. */
  expandedBytes: number;
}

/** Wide enough for the largest published distributions several times over. */
export const DEFAULT_ARCHIVE_LIMITS: Readonly<ArchiveLimits> = Object.freeze({
  metadataBytes: 4 * 2 ** 20,
  archiveEntries: 250_000,
  expandedBytes: 32 * 2 ** 30,
});

const EXCESSES: Record<keyof ArchiveLimits, (limit: number) => string> = {
  metadataBytes: (limit) => `The core metadata is larger than the limit of ${limit} bytes.`,
  archiveEntries: (limit) => `The archive holds more than the limit of ${limit} entries.`,
  expandedBytes: (limit) => `The archive expands to more than the limit of ${limit} bytes.`,
};

/** Throws `too_large` when the amount is past the named limit. */
export function enforce(limits: ArchiveLimits, name: keyof ArchiveLimits, amount: number): void {
  if (amount > limits[name]) throw new PackagingError("too_large", EXCESSES[name](limits[name]));
}
