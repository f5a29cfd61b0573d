import { randomUUID } from "node:crypto";
import { type FileHandle, mkdir, open, unlink } from "node:fs/promises";
import path from "node:path";

/** Core metadata and many wheels are no larger, and so need no file. */
export const MEMORY_BYTES = 128 * 1024;

/** Bytes that only grow: the first in memory, and the rest in a file that has no name. */
export class Spool {
  #head: Buffer | undefined;
  #file: Promise<FileHandle> | undefined;
  #size = 0;

  constructor(private readonly directory: string) {}

  get size(): number {
    return this.#size;
  }

  /** Makes the file, if that has not been done. */
  file(): Promise<FileHandle> {
    return (this.#file ??= namelessFile(this.directory));
  }

  /** Wait for one call to end before the next. */
  async append(chunk: Buffer): Promise<void> {
    this.#head ??= Buffer.allocUnsafe(MEMORY_BYTES);
    const kept = this.#size < MEMORY_BYTES ? chunk.copy(this.#head, this.#size) : 0;
    if (kept < chunk.length) await (await this.file()).appendFile(chunk.subarray(kept));
    this.#size += chunk.length;
  }

  /** At least one byte and at most `length`, of those that have been appended. */
  async read(position: number, length: number): Promise<Buffer> {
    if (this.#head && position < MEMORY_BYTES)
      return Buffer.from(this.#head.subarray(position, position + length));
    const chunk = Buffer.allocUnsafe(length);
    const { bytesRead } = await (await this.file()).read(chunk, 0, length, position - MEMORY_BYTES);
    if (bytesRead === 0) throw new Error("The spool file is shorter than what was written.");
    return chunk.subarray(0, bytesRead);
  }

  async close(): Promise<void> {
    // Whoever asked for the file has heard if it could not be made.
    await (await this.#file?.catch(() => undefined))?.close();
  }
}

/** It is unlinked at once, so that not even a crash leaves it behind. */
async function namelessFile(directory: string): Promise<FileHandle> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  const name = path.join(directory, `express-pypi-upstream-${randomUUID()}`);
  const file = await open(name, "ax+", 0o600);
  await unlink(name).catch(async (error: unknown) => {
    await file.close();
    throw error;
  });
  return file;
}
