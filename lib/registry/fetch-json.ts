import { Readable } from "node:stream";
import getRawBody from "raw-body";

const TIMEOUT_MS = 5_000;
const LARGEST_BYTES = 256 * 1024;

/** Why a document could not be had. Anyone may read it: it repeats no address and no content. */
export class FetchFailure extends Error {}

/** Fetches a small JSON document, within limits of time and size, from that very address. */
export async function fetchJson(url: string, what: string): Promise<unknown> {
  try {
    const response = await fetch(url, {
      headers: { accept: "application/json" },
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.status !== 200 || !response.body) {
      await response.body?.cancel();
      throw new FetchFailure(`${what} was answered with status ${response.status}`);
    }
    const body = Readable.fromWeb(response.body);
    const bytes = await getRawBody(body, { limit: LARGEST_BYTES }).finally(() => body.destroy());
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (cause) {
    if (cause instanceof FetchFailure) throw cause;
    throw new FetchFailure(`${what} ${explain(cause as Error)}`, { cause });
  }
}

function explain(error: Error & { type?: string }): string {
  if (error instanceof SyntaxError) return "is not JSON";
  if (error.name === "TimeoutError") return `took more than ${TIMEOUT_MS / 1000} seconds`;
  if (error.type === "entity.too.large") return `is larger than ${LARGEST_BYTES} bytes`;
  return "cannot be reached";
}
