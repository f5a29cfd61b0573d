import getRawBody from "raw-body";
import { Connections, isSecure } from "./connections.js";
import { explainFailure, FetchFailure, LARGEST_BYTES, TIMEOUT_MS } from "./fetch-json.js";

/** What a library asks of its `fetch`: a GET, or a POST of a form. */
interface SmallRequest {
  readonly headers: Record<string, string>;
  readonly body?: unknown;
}

/**
 * A `fetch` for libraries, with our proxy and the limits of `fetchJson`. It follows no redirect, and
 * a server's own failure throws too.
 */
export async function fetchSmall(
  address: string,
  { headers, body: form }: SmallRequest,
  what: string,
  allowHttp: boolean | undefined,
): Promise<Response> {
  const url = new URL(address);
  if (!isSecure(url, allowHttp))
    throw new FetchFailure(`${what} names an address that is not https`);
  const connections = new Connections(2 * TIMEOUT_MS);
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const answer = await (form instanceof URLSearchParams
      ? connections.post(url, headers, form.toString(), signal)
      : connections.get(url, headers, signal));
    const { statusCode: status } = answer;
    if (status >= 500 || status === 429)
      throw new FetchFailure(`${what} answered with status ${status}`);
    const bytes = await getRawBody(answer.body, { limit: LARGEST_BYTES });
    const fields = Object.entries(answer.headers).map(([name, value]) => [name, String(value)]);
    return new Response(bytes.length > 0 ? bytes : null, { status, headers: fields });
  } catch (cause) {
    if (cause instanceof FetchFailure) throw cause;
    throw new FetchFailure(`${what} ${explainFailure(cause as Error)}`, { cause });
  } finally {
    await connections.close();
  }
}
