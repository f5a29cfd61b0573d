import { setImmediate } from "node:timers/promises";
import type { Adapter, JournalEntry } from "../storage/index.js";
import type { Cache } from "./cache.js";
import type { EventName } from "./events.js";

/** A family of cached values that are all outdated together. */
export type Topic = "projects" | "tokens" | "advisories" | "settings";

const OUTDATED_BY: { readonly [Name in EventName]?: Topic } = {
  tokenRevoked: "tokens",
  tokenDisclosed: "tokens",
  publisherRemoved: "tokens",
  deleted: "tokens",
  advisoriesImported: "advisories",
  provenanceSwitched: "settings",
};

/** Past this many new entries, starting afresh is cheaper than reading on. */
const MOST_ENTRIES = 500;

/** The cache key of what the adapter holds under a name. */
export const storedProjectKey = (name: string): string => `project ${name}`;

/** Keeps the cache exactly as fresh as the journal, whichever process wrote to it. */
export class Freshness {
  readonly #generations = { projects: 0, tokens: 0, advisories: 0, settings: 0 };
  #position: number | undefined;
  #running: Promise<unknown> = Promise.resolve();
  #next: Promise<void> | undefined;

  constructor(
    private readonly adapter: Adapter | undefined,
    private readonly cache: Cache,
  ) {}

  /** A number that rises whenever a topic is outdated. Use it in a cached value's stamp. */
  generation(topic: Topic): number {
    return this.#generations[topic];
  }

  /**
   * Resolves once the cache reflects every commit that ended before this call. Callers share a
   * query, but never one already running: it may have read the journal before they arrived.
   */
  refresh(): Promise<void> {
    if (this.adapter === undefined) return Promise.resolve();
    return (this.#next ??= this.#queueQuery(this.adapter));
  }

  /** Outdates everything. */
  reset(): void {
    this.cache.clear();
    for (const topic of Object.keys(this.#generations) as Topic[]) this.#generations[topic] += 1;
  }

  async #queueQuery(adapter: Adapter): Promise<void> {
    await this.#running;
    // Lets the other requests of this turn of the event loop join.
    await setImmediate();
    this.#next = undefined;
    const query = this.#catchUp(adapter);
    this.#running = query.catch(() => undefined);
    return query;
  }

  async #catchUp(adapter: Adapter): Promise<void> {
    if (this.#position !== undefined) {
      const entries = await adapter.readJournal({ after: this.#position, limit: MOST_ENTRIES });
      if (entries.length < MOST_ENTRIES) return entries.forEach((entry) => this.#apply(entry));
    }
    this.#position = await adapter.lastPosition();
    this.reset();
  }

  #apply({ position, action, project }: JournalEntry): void {
    this.#position = position;
    const topic = OUTDATED_BY[action as EventName];
    if (topic !== undefined) this.#generations[topic] += 1;
    if (project === null) return;
    this.#generations.projects += 1;
    this.cache.forget(storedProjectKey(project));
  }
}
