import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { explain } from "../../failure.js";

const MOST_BYTES = 64 * 1024 * 1024;

/** The text of a lock, which may be a pipe, or else why it cannot be had. */
export async function readText(file: string): Promise<string | { fault: string }> {
  try {
    const bytes = await buffer(createReadStream(file, { end: MOST_BYTES }));
    if (bytes.length > MOST_BYTES) throw new Error("it is larger than 64 MiB");
    if (bytes.includes(0)) throw new Error("it is not UTF-8 text. Save it as UTF-8");
    return new TextDecoder().decode(bytes);
  } catch (error) {
    return { fault: `cannot read ${file}: ${explain(error)}.` };
  }
}
