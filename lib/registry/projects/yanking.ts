import { yankRequestSchema } from "../../schemas/manage.js";
import type { Yank } from "../../storage/index.js";
import type { Caller } from "../caller.js";
import type { Core } from "../core.js";
import type { NewEvent } from "../events.js";
import { inputCheck } from "../input.js";
import { headlinesOf } from "../project-view.js";
import { changeProject, requireRelease } from "./change-project.js";

const checkRequest = inputCheck("yank", yankRequestSchema);

/** Yanks a release, or changes the reason that it is yanked for. */
export async function yank(
  core: Core,
  caller: Caller,
  name: string,
  version: string,
  reason?: string,
): Promise<void> {
  checkRequest({ reason });
  await setYank(core, caller, name, version, { reason: reason?.trim() || null });
}

/** Sets or clears the yank of a release. */
export function setYank(
  core: Core,
  caller: Caller,
  name: string,
  spelledVersion: string,
  yanked: Yank | undefined,
): Promise<void> {
  return changeProject(core, caller, name, (project) => {
    const before = requireRelease(project, spelledVersion);
    if (before.yanked?.reason === yanked?.reason) return undefined;
    const after = { ...before, yanked };
    const { version } = after;
    const event: NewEvent = yanked
      ? { action: "yanked", project: project.name, details: { version, reason: yanked.reason } }
      : { action: "unyanked", project: project.name, details: { version } };
    const releases = project.releases.map((release) => (release === before ? after : release));
    return { row: headlinesOf(releases), putReleases: [after], events: [event] };
  });
}
