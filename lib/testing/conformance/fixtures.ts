import { createHash } from "node:crypto";
import type {
  FileRow,
  NewJournalEntry,
  ProjectChange,
  ReleaseRow,
  StoredRecord,
} from "../../storage/index.js";

/** A time that loses its last digits in a `Date`, or in a column of milliseconds. */
export const TIME = "2026-01-31T12:00:00.123456Z";

/** Text that encodings, quoting, Unicode normalisation and trimming get wrong. */
export const ODD_TEXT = " nul\0 \\u0000 '\"`\\ %_? :name $1 \r\n\t\u2028\ufeff é e\u0301 日本 🐍 ";

export function row(name: string, more?: Partial<ProjectChange["row"]>): ProjectChange["row"] {
  return { name, displayName: name, size: 0, ...more };
}

export function release(key: string, more?: Partial<ReleaseRow>): ReleaseRow {
  return { key, version: key, createdAt: TIME, ...more };
}

export function file(filename: string, releaseKey: string, more?: Partial<FileRow>): FileRow {
  return {
    filename,
    release: releaseKey,
    blob: "files/blob",
    size: 1,
    digests: {},
    packageType: "sdist",
    pythonVersion: "source",
    uploadedAt: TIME,
    ...more,
  };
}

export function record(id: string, more?: Partial<StoredRecord>): StoredRecord {
  return { kind: "token", id, revision: "r1", value: {}, ...more };
}

export function entry(project: string | null, more?: Partial<NewJournalEntry>): NewJournalEntry {
  return { at: TIME, action: "test", actor: null, project, details: {}, ...more };
}

/** A change to a project, with the journal entry that gives it its serial. */
export function projectChange(
  name: string,
  more?: Partial<ProjectChange>,
): { project: ProjectChange; journal: NewJournalEntry[] } {
  return { project: { row: row(name), ...more }, journal: [entry(name)] };
}

/** Bytes with no pattern, the same for the same seed. */
export function bytes(length: number, seed = ""): Buffer {
  return createHash("shake128", { outputLength: length }).update(seed).digest();
}

export function times<T>(length: number, make: (index: number) => T): T[] {
  return Array.from({ length }, (_, index) => make(index));
}
