import type { Readable } from "node:stream";

/** A file, wherever it is kept. */
export interface RandomAccess {
  readonly size: number;
  /** Both ends of a range are inclusive. With no range, the whole file. */
  open(range?: { start: number; end: number }): Promise<Readable>;
}

/** Carries a storage error through the archive readers, so that it is not blamed on the archive. */
export class ReadFailure extends Error {
  constructor(cause: unknown) {
    super("The file could not be read.", { cause });
  }
}

/** Exactly the bytes asked for, or a {@link ReadFailure}. */
export async function* readChunks(
  content: RandomAccess,
  range?: { start: number; end: number },
): AsyncGenerator<Buffer> {
  const expected = range ? range.end - range.start + 1 : content.size;
  let received = 0;
  try {
    for await (const chunk of (await content.open(range)) as AsyncIterable<Buffer>) {
      received += chunk.length;
      if (received > expected) break;
      yield chunk;
    }
    if (received !== expected) {
      throw new Error(`Asked for ${expected} bytes of a file, storage gave ${received}.`);
    }
  } catch (error) {
    throw new ReadFailure(error);
  }
}

const FIRST_WINDOW_BYTES = 256 * 1024;
const LARGEST_WINDOW_BYTES = 8 * 1024 * 1024;

/**
 * Serves small reads from one window on the file, so that a remote file costs few requests. The
 * window widens while reads run on from each other.
 */
export function bufferedReader(
  content: RandomAccess,
): (position: number, length: number) => Promise<Buffer> {
  let window: Buffer = Buffer.alloc(0);
  let start = Infinity;
  let width = FIRST_WINDOW_BYTES;

  return async (position, length) => {
    if (position + length > content.size) throw new Error("it points past its own end");
    if (position < start || position + length > start + window.length) {
      const runsOn = position >= start && position <= start + window.length;
      width = runsOn ? Math.min(width * 4, LARGEST_WINDOW_BYTES) : FIRST_WINDOW_BYTES;
      const end = Math.min(position + Math.max(length, width), content.size);
      // Near the end of the file, take in what lies before: a zip is read from its end backwards.
      start = Math.max(0, Math.min(position, end - FIRST_WINDOW_BYTES));
      const chunks = [];
      for await (const chunk of readChunks(content, { start, end: end - 1 })) chunks.push(chunk);
      window = Buffer.concat(chunks);
    }
    return window.subarray(position - start, position - start + length);
  };
}
