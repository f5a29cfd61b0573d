import type { Adapter } from "../../storage/index.js";
import type { Index } from "../kernel/deployment.js";
import { scanRecords } from "../kernel/many-records.js";
import { eachCached } from "./cached-files.js";
import { TOTALS } from "./totals.js";

/** One version that is stored here. */
export interface Holding {
  readonly version: string;
  /** The index that holds it, or null for a cached upstream version. */
  readonly heldIn: string | null;
}

/** What some indexes and the upstream cache hold under the names that matter. */
export class Holdings {
  /** Each name that is held, or has been fetched. */
  readonly names = new Set<string>();
  readonly #cached = new Map<string, Set<string>>();
  readonly #private = new Map<string, Pick<Index, "name" | "adapter" | "sources">[]>();

  /** It reads lists alone, and never asks an upstream. `only` says that a single name matters. */
  static async of(
    adapter: Adapter,
    indexes: readonly Index[],
    matters: (name: string) => boolean,
    only?: string,
  ): Promise<Holdings> {
    const holdings = new Holdings();
    for (const index of indexes) {
      const lists = await Promise.all(storesOf(index).map((store) => store.listProjects()));
      const names = lists.flat().flatMap(({ name, deleted }) => (deleted ? [] : name));
      for (const name of new Set(names.filter(matters))) {
        holdings.names.add(name);
        holdings.#private.set(name, [...(holdings.#private.get(name) ?? []), index]);
      }
    }
    for await (const { info } of eachCached(adapter, only)) {
      const { project, version } = info;
      if (!matters(project)) continue;
      holdings.names.add(project);
      holdings.#cached.set(
        project,
        (holdings.#cached.get(project) ?? new Set<string>()).add(version),
      );
    }
    for await (const page of scanRecords(adapter, TOTALS)) {
      for (const { id } of page) if (matters(id)) holdings.names.add(id);
    }
    return holdings;
  }

  /** The versions under a name, quarantined and yanked ones included. */
  async versionsOf(name: string): Promise<Holding[]> {
    const cached = [...(this.#cached.get(name) ?? [])];
    const found: Holding[] = cached.map((version) => ({ version, heldIn: null }));
    for (const index of this.#private.get(name) ?? []) {
      for (const store of storesOf(index)) {
        const project = await store.getProject(name, { hurry: true });
        if (project === undefined || project.deleted) continue;
        for (const { version } of project.releases) found.push({ version, heldIn: index.name });
        break;
      }
    }
    return found;
  }
}

function storesOf({ adapter, sources }: Pick<Index, "adapter" | "sources">): Index["sources"] {
  return adapter ? [adapter, ...sources] : sources;
}
