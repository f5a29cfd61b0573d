import { isValidName, normalizeName } from "../python/names.js";
import type { Project, ProjectQuery, ProjectRow, Source } from "../storage/index.js";
import { isAllowed, readsEverything, requireReader } from "./access.js";
import type { Caller } from "./caller.js";
import type { Core } from "./core.js";
import { quote, RegistryError } from "./errors.js";
import { storedProjectKey } from "./freshness.js";
import { type Origin, type ProjectView, sizeOfView, viewOf } from "./project-view.js";

const LONGEST_NAME = 255;

/** The normalised form of a name from a caller. One that no project can have is not found. */
export function projectKey(name: string): string {
  if (name.length > LONGEST_NAME || !isValidName(name)) throw projectNotFound(name);
  return normalizeName(name);
}

/** The refusal for a project that is unknown, or that the caller may not know of. */
export function projectNotFound(name: string): RegistryError {
  return new RegistryError("not_found", `There is no project named ${quote(name)} on this index.`);
}

/**
 * A project that the caller may read, by any spelling of its name, from the first source to hold
 * it. Refresh the cache first.
 */
export async function readProject(
  core: Core,
  caller: Caller,
  name: string,
  query?: Pick<ProjectQuery, "hurry">,
): Promise<ProjectView> {
  requireReader(core, caller);
  const view = await findProject(core, caller, projectKey(name), query);
  if (view === undefined) throw projectNotFound(name);
  return view;
}

/** The first of the further sources to hold a name, and what it holds. */
export async function findInSources(
  core: Core,
  name: string,
  query?: ProjectQuery,
): Promise<{ source: Source; project: Project } | undefined> {
  for (const source of core.sources) {
    const project = await source.getProject(name, query);
    if (project !== undefined && !project.deleted) return { source, project };
  }
  return undefined;
}

async function findProject(
  core: Core,
  caller: Caller,
  name: string,
  query?: ProjectQuery,
): Promise<ProjectView | undefined> {
  const stored = await findStored(core, name);
  const own = stored && !stored.row.deleted ? stored : await findListed(core, name, query);
  if (own !== undefined) return (await mayRead(core, caller, own.row)) ? own : undefined;

  // A tombstone keeps a name that was once ours from ever being asked upstream.
  if (stored !== undefined || core.upstream === undefined) return undefined;
  // The name is all that access rules know of an upstream project, so they can speak first.
  if (!(await mayRead(core, caller, { name, displayName: name, serial: 0, size: 0 })))
    return undefined;
  const proxied = await core.upstream.getProject(name, query);
  return proxied && cachedView(core, proxied, "upstream", core.upstream);
}

function mayRead(core: Core, caller: Caller, row: ProjectRow): true | Promise<boolean> {
  return readsEverything(core, caller) || isAllowed(core, caller, "read", row);
}

async function findListed(
  core: Core,
  name: string,
  query?: ProjectQuery,
): Promise<ProjectView | undefined> {
  const listed = await findInSources(core, name, query);
  return listed && cachedView(core, listed.project, "source", listed.source);
}

function findStored({ adapter, cache }: Core, name: string): Promise<ProjectView | undefined> {
  if (adapter === undefined) return Promise.resolve(undefined);
  return cache.get({
    key: storedProjectKey(name),
    async load() {
      const project = await adapter.getProject(name);
      return project && viewOf(project, "storage", adapter);
    },
    sizeOf: sizeOfView,
  });
}

function cachedView(
  core: Core,
  project: Project,
  origin: Origin,
  source: Source,
): Promise<ProjectView> {
  const stamp = `${origin} ${core.sources.indexOf(source)} ${project.serial}`;
  return core.cache.get<ProjectView>({
    key: `view ${project.name}`,
    stamp,
    load: async () => ({ ...viewOf(project, origin, source), stamp }),
    sizeOf: sizeOfView,
  });
}
