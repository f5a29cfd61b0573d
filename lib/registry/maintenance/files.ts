import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import type { Meter } from "./progress.js";
import { type Checksum, checksumOf } from "./references.js";

/** A backup holds tokens' keys and private code, so only its owner may read it. */
export const FILE_MODE = 0o600;
export const FOLDER_MODE = 0o700;

const CHUNK_CHARACTERS = 64 * 1024;

/** Writes a file through to the disk. */
export async function writeDurably(
  file: string,
  chunks: AsyncIterable<Buffer>,
  meter?: Meter,
): Promise<Checksum> {
  const handle = await open(file, "w", FILE_MODE);
  try {
    const checksum = await checksumOf(chunks, meter, (chunk) => handle.appendFile(chunk));
    await handle.sync();
    return checksum;
  } finally {
    await handle.close();
  }
}

/** Makes the names in a folder survive a power cut. Windows cannot, and does not need to. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform === "win32") return;
  const handle = await open(folder);
  await handle.sync().finally(() => handle.close());
}

/** Writes one JSON value a line. */
export async function writeLines(
  file: string,
  values: Iterable<object> | AsyncIterable<object>,
): Promise<{ lines: number; sha256: string }> {
  let lines = 0;
  async function* chunks(): AsyncGenerator<Buffer> {
    let text = "";
    for await (const value of values) {
      lines += 1;
      text += `${JSON.stringify(value)}\n`;
      if (text.length < CHUNK_CHARACTERS) continue;
      yield Buffer.from(text);
      text = "";
    }
    yield Buffer.from(text);
  }
  const { sha256 } = await writeDurably(file, chunks());
  return { lines, sha256 };
}

/** Reads what {@link writeLines} wrote. Newer `readline` would also split at a U+2028 in a string. */
export async function* readLines<T>(file: string): AsyncGenerator<T> {
  let rest = "";
  for await (const chunk of createReadStream(file, "utf8")) {
    const lines = (chunk as string).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line) as T;
  }
}

/** Turns "no such file" into `undefined`, for use in a `catch`. */
export function ifAbsent(error: NodeJS.ErrnoException): undefined {
  if (error.code === "ENOENT" || error.code === "ENOTDIR") return undefined;
  throw error;
}
