import type { FileHandle } from "node:fs/promises";
import { Readable } from "node:stream";

/** Four times Node's default: a download makes fewer trips to the thread pool. */
const CHUNK_BYTES = 256 * 1024;

/**
 * Streams the bytes from `start` up to, but without, `end`, and closes the file. Unlike Node's own
 * file stream, it errors if the file ends first.
 */
export function streamFile(handle: FileHandle, start: number, end: number): Readable {
  let position = start;
  const spent: Buffer[] = [];
  const stream = new Readable({
    highWaterMark: CHUNK_BYTES,
    read() {
      if (position === end) return void this.push(null);
      const length = Math.min(CHUNK_BYTES, end - position);
      const chunk = spent.pop() ?? Buffer.allocUnsafe(length);
      handle
        .read(chunk, 0, length, position)
        .then(({ bytesRead }) => {
          if (bytesRead === 0) throw new Error(`A blob ended at byte ${position} of ${end}.`);
          position += bytesRead;
          this.push(chunk.subarray(0, bytesRead));
        })
        .catch((error: Error) => this.destroy(error));
    },
    destroy(error, done) {
      handle.close().then(
        () => done(error),
        (closeError: Error) => done(error ?? closeError),
      );
    },
  });
  // Fresh memory for every chunk costs more than reading it, in page faults and collections.
  return stream.on("spent", (chunk: Buffer) => chunk.length >= CHUNK_BYTES && spent.push(chunk));
}
