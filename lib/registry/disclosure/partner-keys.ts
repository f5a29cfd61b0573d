import { type PublicKeys, publicKeysSchema } from "../../schemas/public-keys.js";
import { describeProblems, validator } from "../../schemas/validate.js";
import { RegistryError } from "../errors.js";
import { FetchFailure, fetchJson } from "../fetch-json.js";

type PublicKey = PublicKeys["public_keys"][number];

const KEEP_MS = 60_000;
/** The least time between two fetches, whatever callers send and however the last one ended. */
const PAUSE_MS = 5_000;

const checkDocument = validator(publicKeysSchema);

/** One partner's public keys, fetched when needed and never trusted for more than a minute. */
export class PartnerKeys {
  #known?: { readonly keys: readonly PublicKey[]; readonly expiresAt: number };
  #attempt?: { readonly keys: Promise<readonly PublicKey[]>; retryAt: number };

  constructor(private readonly partner: { readonly name: string; readonly keysUrl: string }) {}

  /** The key with this identifier, current or not. Rejects when the partner cannot be asked. */
  async find(identifier: string): Promise<PublicKey | undefined> {
    const fresh = this.#known && performance.now() < this.#known.expiresAt ? this.#known.keys : [];
    const known = pick(fresh, identifier);
    // Anything but a current key may mean that the partner has just changed its keys.
    return known?.is_current ? known : pick(await this.#refresh(), identifier);
  }

  #refresh(): Promise<readonly PublicKey[]> {
    if (this.#attempt && performance.now() < this.#attempt.retryAt) return this.#attempt.keys;
    const keys = this.#load().finally(() => (attempt.retryAt = performance.now() + PAUSE_MS));
    const attempt = { keys, retryAt: Infinity };
    this.#attempt = attempt;
    return keys;
  }

  async #load(): Promise<readonly PublicKey[]> {
    const expiresAt = performance.now() + KEEP_MS;
    try {
      this.#known = { keys: await fetchKeys(this.partner.keysUrl), expiresAt };
      return this.#known.keys;
    } catch (cause) {
      if (!(cause instanceof FetchFailure)) throw cause;
      throw new RegistryError(
        "unavailable",
        `The public keys of ${this.partner.name} could not be fetched: ${cause.message}. ` +
          "Nothing was disclosed; send the report again.",
        { cause, retryAfterSeconds: PAUSE_MS / 1000 },
      );
    }
  }
}

function pick(keys: readonly PublicKey[], identifier: string): PublicKey | undefined {
  const named = keys.filter((key) => key.key_identifier === identifier);
  return named.find((key) => key.is_current) ?? named[0];
}

async function fetchKeys(url: string): Promise<readonly PublicKey[]> {
  const checked = checkDocument(await fetchJson(url, "the key document"));
  if (checked.ok) return checked.value.public_keys;
  throw new FetchFailure(`in the key document, ${describeProblems(checked.problems)}`);
}
