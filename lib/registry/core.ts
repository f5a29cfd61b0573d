import type { Adapter, Source } from "../storage/index.js";
import { Cache } from "./cache.js";
import { RegistryError } from "./errors.js";
import { Events } from "./events.js";
import { Freshness } from "./freshness.js";
import { isAdapter, type Settings } from "./options.js";
import { guardAdapter, guardSource } from "./outages.js";
import type { UpstreamGate } from "./upstream/gate.js";

/** What every rule works with: one registry's settings, storage and memory. It is not public. */
export interface Core {
  readonly settings: Settings;
  /** The writable storage, or `undefined` when the storage is a bare source. */
  readonly adapter: Adapter | undefined;
  /** The sources behind the adapter, in order of precedence. */
  readonly sources: readonly Source[];
  /** The upstream index, behind its policy. It is asked last. */
  readonly upstream?: UpstreamGate;
  readonly cache: Cache;
  readonly freshness: Freshness;
  readonly events: Events;
}

/** Builds the core. Nothing is opened until it is first used. */
export function createCore(settings: Settings): Core {
  const { storage, sources, limits, logger } = settings;
  const adapter = isAdapter(storage) ? guardAdapter(storage) : undefined;
  const cache = new Cache(limits.cacheBytes);
  return {
    settings,
    adapter,
    sources: (adapter ? sources : [storage, ...sources]).map(guardSource),
    cache,
    freshness: new Freshness(adapter, cache),
    events: new Events(logger),
  };
}

/** The writable storage, for a rule that cannot do without it. */
export function adapterOf(core: Core): Adapter {
  if (core.adapter !== undefined) return core.adapter;
  throw new RegistryError(
    "unsupported",
    "This index is read-only: its storage is a source, and this needs a writable adapter.",
  );
}

/** Gives a rule some state of its own for each registry, made on first use. */
export function perCore<State>(create: (core: Core) => State): (core: Core) => State {
  const states = new WeakMap<Core, State>();
  return (core) => {
    if (!states.has(core)) states.set(core, create(core));
    return states.get(core) as State;
  };
}
