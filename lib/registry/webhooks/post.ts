import { createHmac } from "node:crypto";
import { unescape } from "node:querystring";
import { basicAuthorization, type Connections, retryTime } from "../../outbound/connections.js";
import { ProxyError } from "../../outbound/proxies.js";
import type { WebhookDelivery } from "../../schemas/webhooks.js";
import type { Endpoint } from "./endpoint.js";
import type { Message } from "./messages.js";

/** How long an endpoint has to answer. */
export const TIMEOUT_MS = 15_000;

/** How one attempt ended. `error` repeats nothing of the URL or of the answer's body. */
export interface Attempt extends Pick<WebhookDelivery, "status" | "error"> {
  /** The time that `Retry-After` asks us to wait for. */
  readonly notBefore?: number;
}

/** Sends a message once, as Standard Webhooks describes. It throws only if `signal` aborts. */
export async function post(
  connections: Connections,
  endpoint: Endpoint,
  message: Message,
  signal: AbortSignal,
): Promise<Attempt> {
  signal.throwIfAborted();
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const timer = setTimeout(abort, TIMEOUT_MS).unref();
  signal.addEventListener("abort", abort);
  try {
    const sent = headersFor(endpoint, message);
    const answer = await connections.post(endpoint.url, sent, message.body, stop.signal);
    // The status decides. A short body is read only so that the connection can be used again.
    await answer.body.dump({ limit: 65_536, signal: AbortSignal.timeout(1000) }).catch(abort);
    const { statusCode: status, headers } = answer;
    if (status >= 200 && status < 300) return { status, error: null };
    const hint = status >= 300 && status < 400 ? ", and redirects are not followed" : "";
    const notBefore = retryTime(String(headers["retry-after"]));
    return { status, error: `It answered ${status}${hint}.`, notBefore };
  } catch (error) {
    signal.throwIfAborted();
    const late = `It did not answer within ${TIMEOUT_MS / 1000} seconds.`;
    return { status: null, error: stop.signal.aborted ? late : explain(error) };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
  }
}

function headersFor({ url, key }: Endpoint, { id, body }: Message): Record<string, string> {
  const seconds = String(Math.floor(Date.now() / 1000));
  const signed = `${id}.${seconds}.${body}`;
  const signature = key && createHmac("sha256", key).update(signed).digest("base64");
  const [username, password] = [unescape(url.username), unescape(url.password)];
  return {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": seconds,
    ...(signature && { "webhook-signature": `v1,${signature}` }),
    ...((username || password) && { authorization: basicAuthorization(username, password) }),
  };
}

function explain(error: unknown): string {
  const { code } = error as NodeJS.ErrnoException;
  const cause = error instanceof ProxyError ? error.message : code;
  return `It cannot be reached${cause ? `: ${cause}` : ""}.`;
}
