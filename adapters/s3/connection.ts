import type { S3Client } from "@aws-sdk/client-s3";
import type { S3Options } from "./options.js";
import { asOutage, outage, silence } from "./outage.js";
import { createClient, isClient, loadSdk } from "./sdk.js";

/** What a request is made with. `options` is the second argument of `client.send`. */
export interface Call {
  readonly sdk: Awaited<ReturnType<typeof loadSdk>>;
  readonly client: S3Client;
  readonly options: { readonly abortSignal: AbortSignal };
  /** Drops the request's socket, even after its headers have come. */
  readonly abort: () => void;
}

/** Gives each request a deadline, whosever the client is, and turns each failure into an outage. */
export class Connection {
  readonly timeoutMs: number;
  readonly #given: S3Options["client"];
  readonly #running = new Set<AbortController>();
  #own: Promise<S3Client> | undefined;
  #closed = false;

  constructor({ client, timeoutSeconds = 30 }: S3Options) {
    this.#given = client;
    this.timeoutMs = timeoutSeconds * 1000;
  }

  /** @param patience How many times the usual timeout the request may take. */
  async request<Result>(send: (call: Call) => Promise<Result>, patience = 1): Promise<Result> {
    const [sdk, client] = await Promise.all([loadSdk(), this.client()]);
    if (this.#closed) throw outage("storage is closed");
    const controller = new AbortController();
    const { signal } = controller;
    const limit = this.timeoutMs * patience;
    const timer = setTimeout(() => controller.abort(silence(limit)), limit).unref();
    this.#running.add(controller);
    try {
      // The SDK does not heed the signal while it looks for credentials or waits to retry.
      return await new Promise<Result>((resolve, reject) => {
        signal.addEventListener("abort", () => reject(signal.reason as Error));
        const options = { abortSignal: signal };
        send({ sdk, client, options, abort: () => controller.abort() }).then(resolve, reject);
      });
    } catch (error) {
      throw asOutage(error);
    } finally {
      clearTimeout(timer);
      this.#running.delete(controller);
    }
  }

  async client(): Promise<S3Client> {
    return isClient(this.#given) ? this.#given : (this.#own ??= createClient(this.#given));
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const controller of this.#running) controller.abort(outage("storage is closed"));
    (await this.#own?.catch(() => undefined))?.destroy();
  }
}
