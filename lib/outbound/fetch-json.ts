import getRawBody from "raw-body";
import { Connections } from "./connections.js";
import { ProxyError } from "./proxies.js";

/** The limits of one small document. */
export const TIMEOUT_MS = 5_000;
export const LARGEST_BYTES = 256 * 1024;

/** Why a document could not be had. Anyone may read it: it repeats no address and no content. */
export class FetchFailure extends Error {}

/** Fetches a small JSON document, within limits of time and size, from that very address. */
export async function fetchJson(url: string, what: string): Promise<unknown> {
  const connections = new Connections(2 * TIMEOUT_MS);
  try {
    const { statusCode, body } = await connections.get(
      new URL(url),
      { accept: "application/json" },
      AbortSignal.timeout(TIMEOUT_MS),
    );
    if (statusCode !== 200)
      throw new FetchFailure(`${what} was answered with status ${statusCode}`);
    return JSON.parse(new TextDecoder().decode(await getRawBody(body, { limit: LARGEST_BYTES })));
  } catch (cause) {
    if (cause instanceof FetchFailure) throw cause;
    throw new FetchFailure(`${what} ${explainFailure(cause as Error)}`, { cause });
  } finally {
    await connections.close();
  }
}

/** Completes a sentence about what could not be fetched. */
export function explainFailure(error: Error & { type?: string }): string {
  if (error instanceof ProxyError) return `cannot be reached: ${error.message}`;
  if (error instanceof SyntaxError) return "is not JSON";
  if (error.name === "TimeoutError") return `took more than ${TIMEOUT_MS / 1000} seconds`;
  if (error.type === "entity.too.large") return `is larger than ${LARGEST_BYTES} bytes`;
  return "cannot be reached";
}
