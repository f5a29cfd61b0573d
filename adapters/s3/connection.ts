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
  readonly #running = new Set<(error: Error) => void>();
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
    const abort = (): void => controller.abort();
    const limit = this.timeoutMs * patience;
    return new Promise((resolve, reject) => {
      // Rejects by itself: the SDK does not heed an abort while it seeks credentials or backs off.
      const fail = (error: unknown): void => {
        reject(asOutage(error));
        abort();
      };
      const timer = setTimeout(() => fail(silence(limit)), limit).unref();
      this.#running.add(fail);
      void send({ sdk, client, options: { abortSignal: controller.signal }, abort })
        .then(resolve, fail)
        .finally(() => {
          clearTimeout(timer);
          this.#running.delete(fail);
        });
    });
  }

  async client(): Promise<S3Client> {
    return isClient(this.#given) ? this.#given : (this.#own ??= createClient(this.#given));
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const fail of this.#running) fail(outage("storage is closed"));
    (await this.#own?.catch(() => undefined))?.destroy();
  }
}
