import { checkPrincipal, HOST, type Principal } from "./caller.js";
import { adapterOf, type Core } from "./core.js";
import { partnersOf } from "./disclosure/partners.js";
import type { EventName, RegistryEvent } from "./events.js";
import { silentLogger } from "./logger.js";
import {
  backup,
  type BackupReport,
  type ProgressOptions,
  restore,
  verify,
  type VerifyOptions,
  type VerifyReport,
} from "./maintenance/index.js";
import { type Operations, operationsFor } from "./operations.js";
import { verifierOf } from "./provenance/verifier.js";
import { issuersOf } from "./publishers/issuers.js";
import { prepareSpool } from "./publishing/spool.js";

/** An index: its rules, and its programmatic API. Called directly, it may do everything. */
export interface Registry extends Operations {
  /** The same operations with one person's permissions, and with their name in the journal. */
  as(principal: Principal): Operations;
  /**
   * Calls a listener after each such commit by this process, and returns the function that stops
   * it. A listener that throws harms nothing.
   */
  on<Name extends EventName>(
    name: Name,
    listener: (event: RegistryEvent<Name>) => unknown,
  ): () => void;
  /** Copies everything into a new or empty folder, as of one moment, while others go on writing. */
  backup(directory: string, options?: ProgressOptions): Promise<BackupReport>;
  /** Fills empty storage, of any kind, from a backup. */
  restore(directory: string, options?: ProgressOptions): Promise<BackupReport>;
  /** Rehashes every file, reports missing or damaged ones, and can sweep unreferenced blobs. */
  verify(options?: VerifyOptions): Promise<VerifyReport>;
  /** Finishes set-up now instead of on first use, and rejects with the cause if that fails. */
  ready(): Promise<void>;
  /** Resolves if storage answers now, and rejects if it does not. */
  checkHealth(): Promise<void>;
  /** Releases what the registry and its storage opened, and nothing that the host gave them. */
  close(): Promise<void>;
}

const cores = new WeakMap<Registry, Core>();

/** Gives a core its public face. */
export function registryOf(core: Core): Registry {
  const { adapter, sources, upstream, settings } = core;
  // A wrong partner or issuer fails now, not at its first request.
  partnersOf(settings);
  issuersOf(core);
  const stores = [adapter, ...sources, upstream];
  if (settings.access?.read === undefined && process.env.NODE_ENV === "production") {
    warnOfPublicReading(core);
  }
  const registry: Registry = {
    ...operationsFor(core, HOST),
    as: (principal) => operationsFor(core, { principal: checkPrincipal(principal, "as()") }),
    on: (name, listener) => core.events.on(name, listener),
    backup: async (directory, options) => backup(adapterOf(core), directory, options),
    restore: async (directory, options) =>
      restore(adapterOf(core), directory, options).finally(() => core.freshness.reset()),
    verify: async (options) => verify(adapterOf(core), options),
    async ready() {
      await Promise.all(stores.map(async (store) => store?.ready?.()));
      await verifierOf(core)?.ready();
      if (adapter) await prepareSpool(core);
    },
    async checkHealth() {
      await adapter?.lastPosition();
      (await adapter?.openBlob("files/health-check"))?.destroy();
      for (const source of sources) await source.listProjects();
    },
    async close() {
      // In reverse, since the upstream keeps its cache in the adapter.
      for (const store of stores.toReversed()) await store?.close?.();
    },
  };
  cores.set(registry, core);
  return registry;
}

/** What is behind a registry, for our own routers. */
export function coreOf(registry: Registry): Core {
  const core = cores.get(registry);
  if (core !== undefined) return core;
  throw new TypeError("A router's first argument must be what createRegistry() returned.");
}

function warnOfPublicReading({ settings }: Core): void {
  const message =
    'Anyone who can reach this index can read it. Set access.read to "authenticated" or "public".';
  if (settings.logger === silentLogger)
    process.emitWarning(message, { code: "EXPRESS_PYPI_PUBLIC" });
  else settings.logger.warn({}, message);
}
