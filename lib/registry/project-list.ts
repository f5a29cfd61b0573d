import { createHash } from "node:crypto";
import type { ProjectRow } from "../storage/index.js";
import { isAllowed, readsEverything, requireReader } from "./access.js";
import type { Caller } from "./caller.js";
import type { Core } from "./core.js";
import { compareText } from "./project-view.js";

/** Our own projects, never the upstream's. It is shared: never change it. */
export interface ProjectList {
  /** In order of normalised name. Quarantined projects are here, and deleted ones are not. */
  readonly projects: readonly ProjectRow[];
  /** The highest serial of any project, deleted ones included, so that it never falls. */
  readonly serial: number;
  /** Changes whenever the projects do. Use it as the stamp of what is rendered from them. */
  readonly stamp: string;
  /** Names this caller's selection of projects. Put it in the key of what is rendered. */
  readonly selection: string;
}

const ROW_BYTES = 900;

/** The projects that the caller may read. Refresh the cache first. */
export async function readProjectList(core: Core, caller: Caller): Promise<ProjectList> {
  requireReader(core, caller);
  const list = await listAll(core);
  if (readsEverything(core, caller)) return list;
  const verdicts = await Promise.all(
    list.projects.map((row) => isAllowed(core, caller, "read", row)),
  );
  const projects = list.projects.filter((_, index) => verdicts[index]);
  return { ...list, projects, selection: fingerprint(projects) };
}

async function listAll(core: Core): Promise<ProjectList> {
  const listed: (readonly ProjectRow[])[] = [];
  for (const source of core.sources) listed.push(await source.listProjects());
  const stamp = [core.freshness.generation("projects"), ...listed.map(fingerprint)].join(" ");
  return core.cache.get({
    key: "projects",
    stamp,
    load: async () => merge([(await core.adapter?.listProjects()) ?? [], ...listed].flat(), stamp),
    sizeOf: ({ projects }) => projects.length * ROW_BYTES,
  });
}

function merge(rows: readonly ProjectRow[], stamp: string): ProjectList {
  const owners = new Map<string, ProjectRow>();
  let serial = 0;
  for (const row of rows) {
    serial = Math.max(serial, row.serial);
    if (!row.deleted && !owners.has(row.name)) owners.set(row.name, row);
  }
  const projects = [...owners.values()].sort((a, b) => compareText(a.name, b.name));
  return { projects, serial, stamp, selection: "all" };
}

function fingerprint(rows: readonly ProjectRow[]): string {
  const serials = rows.map(({ name, serial }) => `${name} ${serial}`).join();
  return createHash("sha256").update(serials).digest("base64");
}
