import { parseVersion } from "../../python/version.js";
import type {
  Change,
  Project,
  ProjectChange,
  ProjectQuery,
  ProjectRow,
  ReleaseRow,
} from "../../storage/index.js";
import { isAllowed, requirePermission, requireWriter } from "../access.js";
import { discardBlobs } from "../blobs.js";
import type { Caller } from "../caller.js";
import { findInSources, projectKey, projectNotFound } from "../catalog.js";
import { adapterOf, type Core } from "../core.js";
import { quote, RegistryError } from "../errors.js";
import type { NewEvent } from "../events.js";
import { transact } from "../transaction.js";

/** What a rule wants done to a project. */
export interface ProjectEdit
  extends Omit<ProjectChange, "row">, Pick<Change, "putRecords" | "deleteRecords"> {
  /** The fields of the row that change. */
  readonly row?: Partial<Omit<ProjectRow, "name" | "serial">>;
  readonly events: readonly NewEvent[];
  /** Blobs to delete once the commit has dropped the last reference to them. */
  readonly droppedBlobs?: readonly string[];
}

/** Reads a live project from the adapter, past the cache, if the caller may know of it. */
export async function readStored(
  core: Core,
  caller: Caller,
  name: string,
  query?: ProjectQuery,
): Promise<Project> {
  const stored = await adapterOf(core).getProject(name, query);
  const isLive = stored !== undefined && !stored.deleted;
  const project = isLive ? stored : (await findInSources(core, name, { hurry: true }))?.project;
  if (!project || !(await isAllowed(core, caller, "read", project))) throw projectNotFound(name);
  if (isLive) return project;
  throw new RegistryError("conflict", `${name} comes from a read-only source. Change it there.`);
}

/**
 * Changes a project that the caller may manage. `decide` returns `undefined` when there is nothing
 * to do, and runs again if another writer gets in first.
 */
export async function changeProject(
  core: Core,
  caller: Caller,
  name: string,
  decide: (project: Project) => ProjectEdit | undefined | Promise<ProjectEdit | undefined>,
  query?: ProjectQuery,
): Promise<void> {
  requireWriter(caller);
  const key = projectKey(name);
  const dropped = await transact(core, caller, key, async () => {
    const project = await readStored(core, caller, key, query);
    await requirePermission(core, caller, "manage", project);
    const edit = await decide(project);
    if (edit === undefined) return { result: [] };
    const { row, events, droppedBlobs = [], putRecords, deleteRecords, ...rows } = edit;
    const change = {
      expect: [{ project: key, serial: project.serial }],
      project: { ...rows, row: { ...rowOf(project), ...row } },
      putRecords,
      deleteRecords,
    };
    return { result: droppedBlobs, change, events };
  });
  await discardBlobs(core, dropped);
}

/** A project's row as a commit takes it: without the serial, which the commit gives it. */
export function rowOf(project: Project): ProjectChange["row"] {
  const { releases: _releases, files: _files, serial: _serial, ...row } = project;
  return row;
}

/** The release with any spelling of a version. */
export function requireRelease(project: Project, version: string): ReleaseRow {
  const key = parseVersion(version)?.canonical;
  const release = project.releases.find((candidate) => candidate.key === key);
  if (release !== undefined) return release;
  throw new RegistryError("not_found", `${project.name} has no release ${quote(version)}.`);
}

/** A query for the row alone: no release has the empty key. */
export const ROW_ONLY: ProjectQuery = { release: "" };
