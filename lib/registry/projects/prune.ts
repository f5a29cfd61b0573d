import { compareText, parseVersion } from "../../python/version.js";
import { type PruneReport, type PruneRequest, pruneRequestSchema } from "../../schemas/manage.js";
import type { Project, ReleaseRow } from "../../storage/index.js";
import type { Caller } from "../access/caller.js";
import { requireOperator, requireTokenScope } from "../access/permissions.js";
import { isQuarantined } from "../catalog/project-view.js";
import { adapterOf, type Index } from "../kernel/deployment.js";
import { inputCheck, RegistryError } from "../kernel/errors.js";
import { latestOf, sortByVersion } from "../kernel/releases.js";
import { changeProject, WHOLE } from "./change-project.js";
import { releaseRemoval } from "./deletion.js";

const DAY_MS = 86_400_000;

const checkRequest = inputCheck("prune request", pruneRequestSchema);

/** Finds old dev and pre-releases, and deletes them only when told to apply. */
export async function prune(
  index: Index,
  caller: Caller,
  input: PruneRequest,
): Promise<PruneReport> {
  const request = checkRequest(input);
  if (request.olderThanDays === undefined && request.keep === undefined) {
    throw new RegistryError("invalid_request", "Say what to prune: an age, a count, or both.");
  }
  const applied = request.apply === true;
  const releases: PruneReport["releases"] = [];
  const names = request.project === undefined ? await everyName(index, caller) : [request.project];
  for (const name of names) {
    let found: PruneReport["releases"] = [];
    await changeProject(index, caller, name, WHOLE, (project) => {
      const stale = staleReleases(project, request);
      found = describe(project, stale);
      return applied && stale.length > 0
        ? releaseRemoval(index, caller, project, stale)
        : undefined;
    });
    for (const release of found) releases.push(release);
  }
  return { applied, releases };
}

async function everyName(index: Index, caller: Caller): Promise<string[]> {
  requireOperator(caller, "prune every project; name one that you own");
  requireTokenScope(caller, index);
  const rows = await adapterOf(index).listProjects();
  return rows
    .flatMap((row) => (row.deleted || isQuarantined(row) ? [] : row.name))
    .sort(compareText);
}

/** A release goes only if every given rule lets it go. The project's latest always stays. */
function staleReleases(project: Project, { keep = 0, olderThanDays }: PruneRequest): ReleaseRow[] {
  const cutOff = olderThanDays === undefined ? Infinity : Date.now() - olderThanDays * DAY_MS;
  const recent = project.files.filter(({ uploadedAt }) => Date.parse(uploadedAt) > cutOff);
  const spared = new Set([
    latestOf(project.releases)?.key,
    ...recent.map(({ release }) => release),
  ]);
  const early = sortByVersion(project.releases).filter(
    ({ version }) => parseVersion(version)?.isPrerelease,
  );
  return early
    .slice(0, Math.max(0, early.length - keep))
    .filter(({ key, createdAt }) => !spared.has(key) && Date.parse(createdAt) <= cutOff);
}

function describe(project: Project, releases: readonly ReleaseRow[]): PruneReport["releases"] {
  const lines = new Map(
    releases.map(({ key, version }) => [
      key,
      { project: project.name, version, files: 0, size: 0 },
    ]),
  );
  for (const file of project.files) {
    const line = lines.get(file.release);
    if (line === undefined) continue;
    line.files += 1;
    line.size += file.size ?? 0;
  }
  return [...lines.values()];
}
