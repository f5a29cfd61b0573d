import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import path from "node:path";
import type { Readable } from "node:stream";
import { crc32 } from "node:zlib";
import getRawBody from "raw-body";
import { quote, RegistryError } from "../../kernel/errors.js";

/** One thing found while reading, with where it was found. */
export type OsvEntry = { readonly origin: string } & (
  | { readonly record: unknown }
  /** It could not be read. */
  | { readonly fault: string }
  /** Its bytes are not as they were written. */
  | { readonly fault: string; readonly damaged: true }
  /** It is JSON of some other kind that lies beside the records. */
  | { readonly unrelated: true }
);

export const LARGEST_FILE_BYTES = 32 * 1024 * 1024;

const isJson = (name: string): boolean => /\.json$/i.test(name);
const isZip = (name: string): boolean => /\.zip$/i.test(name);
// Such as .git, and the ._name.json files that macOS puts in archives.
const isHidden = (name: string): boolean => /(^|\/)\.[^./]/.test(name);

/** Reads OSV records from a JSON file, a zip of them, or a folder tree of either, one at a time. */
export async function* readOsvPath(location: string): AsyncGenerator<OsvEntry> {
  const stats = await stat(location).catch((cause: Error) => {
    const message = `Cannot read ${quote(location)}: ${cause.message}.`;
    throw new RegistryError("invalid_request", message, { cause });
  });
  if (!stats.isDirectory() && !stats.isFile()) {
    const message = `${quote(location)} is a pipe or a device. Save the records to a file first.`;
    throw new RegistryError("invalid_request", message);
  }
  if (stats.isDirectory()) yield* readFolder(location);
  else if (isZip(location)) yield* readZip(location);
  else yield* readDocument(location, async () => createReadStream(location), { named: true });
}

async function* readFolder(folder: string): AsyncGenerator<OsvEntry> {
  const entries = await readdir(folder, { withFileTypes: true });
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const location = path.join(folder, entry.name);
    if (isHidden(entry.name)) continue;
    if (entry.isDirectory()) yield* readFolder(location);
    else if (isZip(entry.name)) yield* readZip(location);
    else if (isJson(entry.name))
      yield* readDocument(location, async () => createReadStream(location));
  }
}

/** Reads the records in a zip. Given a descriptor, it reads that, and leaves it open. */
export async function* readZip(location: string, descriptor?: number): AsyncGenerator<OsvEntry> {
  const { default: yauzl } = await import("yauzl");
  try {
    const zip = await (descriptor === undefined
      ? yauzl.openPromise(location)
      : yauzl.fromFdPromise(descriptor, { autoClose: false }));
    for await (const entry of zip.eachEntry()) {
      if (!isJson(entry.fileName) || isHidden(entry.fileName)) continue;
      const open = (): Promise<Readable> => zip.openReadStreamPromise(entry);
      yield* readDocument(`${location}/${entry.fileName}`, open, { checksum: entry.crc32 });
    }
  } catch (error) {
    const fault = `it cannot be read as a zip (${(error as Error).message})`;
    yield { origin: location, fault, damaged: true };
  }
}

async function* readDocument(
  origin: string,
  open: () => Promise<Readable>,
  { named = false, checksum }: { named?: boolean; checksum?: number } = {},
): AsyncGenerator<OsvEntry> {
  let entry: OsvEntry;
  let stream: Readable | undefined;
  try {
    stream = await open();
    const bytes = await getRawBody(stream, { limit: LARGEST_FILE_BYTES });
    // yauzl does not check it, and a changed digit would name another version.
    if (checksum !== undefined && crc32(bytes) !== checksum) throw new Error("wrong checksum");
    entry = parseDocument(origin, bytes);
  } catch (error) {
    const { type, message } = error as Error & { type?: string };
    entry =
      type === "entity.too.large"
        ? { origin, fault: `it is larger than ${LARGEST_FILE_BYTES} bytes` }
        : { origin, fault: `it cannot be read (${message})`, damaged: true };
  } finally {
    stream?.destroy();
  }
  if (!("record" in entry)) return yield entry;

  const document = entry.record;
  const records: unknown[] = Array.isArray(document) ? document : [document];
  if (!named && !records.some(looksLikeOsv)) yield { origin, unrelated: true };
  else if (!Array.isArray(document)) yield entry;
  else
    for (const [index, record] of records.entries())
      yield { origin: `${origin}[${index}]`, record };
}

/** Reads the bytes of a JSON file. */
export function parseDocument(origin: string, bytes: Buffer): OsvEntry {
  try {
    return { origin, record: JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes)) };
  } catch (error) {
    return { origin, fault: `it cannot be read as JSON in UTF-8 (${(error as Error).message})` };
  }
}

function looksLikeOsv(value: unknown): boolean {
  return (
    typeof value === "object" && value !== null && ("modified" in value || "affected" in value)
  );
}
