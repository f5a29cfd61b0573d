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
  return new Readable({
    highWaterMark: CHUNK_BYTES,
    read() {
      if (position === end) return void this.push(null);
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, end - position));
      handle
        .read(chunk, 0, chunk.length, position)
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
}
