import type { Project, Source } from "../../storage/index.js";
import { adapterOf, type Deployment } from "../kernel/deployment.js";
import { splitKey } from "../kernel/index-storage.js";
import { scanRecords } from "../kernel/many-records.js";
import { eachCached } from "./cached-files.js";
import { TOTALS } from "./kinds.js";

/** One version that is stored here. */
export interface Holding {
  readonly version: string;
  /** The index that holds it, or null for a cached upstream version. */
  readonly heldIn: string | null;
}

/** What is known to be under one name, before any of it is read. */
export class Holdings {
  readonly cached = new Set<string>();
  /** By index, how to read its project. */
  readonly projects = new Map<string, () => Promise<Project | undefined>>();

  /** Its versions, quarantined and yanked ones included. */
  async *versions(): AsyncGenerator<Holding> {
    for (const version of this.cached) yield { version, heldIn: null };
    for (const heldIn of [...this.projects.keys()].sort()) {
      const project = await this.projects.get(heldIn)?.();
      for (const { version } of project?.releases ?? []) yield { version, heldIn };
    }
  }
}

/**
 * Each name that matters, and that an index holds, the upstream cache holds, or somebody has
 * fetched. It goes by storage, so it covers indexes and upstreams that the options do not name.
 * `only` says that no other name can matter.
 */
export async function surveyHoldings(
  deployment: Deployment,
  matters: (name: string) => boolean,
  only?: string,
): Promise<Map<string, Holdings>> {
  const adapter = adapterOf(deployment);
  const byName = new Map<string, Holdings>();
  const under = (name: string): Holdings | undefined => {
    if (matters(name) && !byName.has(name)) byName.set(name, new Holdings());
    return byName.get(name);
  };
  async function survey(source: Source, bareIndex?: string): Promise<void> {
    for (const { name: key, deleted } of await source.listProjects()) {
      const { index, name } = splitKey(key, bareIndex);
      const projects = deleted ? undefined : under(name)?.projects;
      // Within an index, the first place to hold a name owns it.
      if (!projects?.has(index))
        projects?.set(index, () => source.getProject(key, { hurry: true }));
    }
  }

  await survey(adapter);
  for (const { name, sources } of deployment.indexes.values()) {
    for (const source of sources) await survey(source, name);
  }
  for await (const { file, version } of eachCached(adapter, only)) {
    under(file.project)?.cached.add(version.normalized);
  }
  for await (const page of scanRecords(adapter, TOTALS)) for (const { id } of page) under(id);
  return byName;
}
