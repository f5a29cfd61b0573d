import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { BlobStore } from "../../lib/storage/index.js";

const CHUNK_BYTES = 64 * 1024;

/** Blobs in a map. */
export function memoryBlobs(): BlobStore {
  const blobs = new Map<string, { bytes: Buffer; storedAt: number }>();
  return {
    async openBlob(key, range) {
      const bytes = blobs.get(key)?.bytes;
      if (bytes === undefined) return undefined;
      const wanted = range ? bytes.subarray(range.start, range.end + 1) : bytes;
      return Readable.from(copiedChunks(wanted), { objectMode: false });
    },
    async putBlob(key, content) {
      blobs.set(key, { bytes: await buffer(content), storedAt: Date.now() });
    },
    async *listBlobs() {
      for (const [key, { bytes, storedAt }] of blobs) {
        yield { key, size: bytes.length, storedAt: new Date(storedAt) };
      }
    },
    async deleteBlob(key) {
      blobs.delete(key);
    },
  };
}

/** A buffer cannot be frozen, so readers get copies. */
function* copiedChunks(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    yield Buffer.from(bytes.subarray(start, start + CHUNK_BYTES));
  }
}
