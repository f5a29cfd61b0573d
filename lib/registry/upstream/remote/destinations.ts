import { retryTime } from "../../../outbound/connections.js";
import { upstreamFailed } from "./failures.js";

const LONGEST_PAUSE_MS = 60_000;

/** Where requests may go, and which of those places have asked us to wait. */
export class Destinations {
  readonly #pausedUntil = new Map<string, number>();

  /** In an origin, `*.` stands for any subdomains. */
  constructor(private readonly origins: Pick<ReadonlySet<string>, "has">) {}

  /** Throws unless a request may go there now. */
  check(url: URL): void {
    const { origin, protocol } = url;
    if (!/^https?:$/.test(protocol)) throw upstreamFailed("points to a URL that is not http(s)");
    if (!this.#allows(url)) {
      throw upstreamFailed(`points to ${origin}, which upstream.fileHosts does not list`);
    }
    if (Date.now() < (this.#pausedUntil.get(origin) ?? 0)) {
      throw upstreamFailed("answered 429, and the wait that it asked for is not over");
    }
  }

  /** Takes note of a 429. */
  pause({ origin }: URL, retryAfter = ""): void {
    const now = Date.now();
    const until = retryTime(retryAfter);
    if (until > now) this.#pausedUntil.set(origin, Math.min(until, now + LONGEST_PAUSE_MS));
  }

  /** How long it is until every wait is over. */
  get pauseMs(): number {
    return Math.max(0, Math.max(...this.#pausedUntil.values()) - Date.now());
  }

  #allows({ origin, protocol, host }: URL): boolean {
    if (this.origins.has(origin)) return true;
    const parents = [...host.matchAll(/\./g)].map(({ index }) => host.slice(index));
    return parents.some((parent) => this.origins.has(`${protocol}//*${parent}`));
  }
}
