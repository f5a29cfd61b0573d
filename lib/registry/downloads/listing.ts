import { tryParseFilename } from "../../python/filename.js";
import { compareText, parseVersion } from "../../python/version.js";
import { type DownloadInfo, downloadsRequestSchema } from "../../schemas/downloads.js";
import { timestamp } from "../../storage/index.js";
import { type Caller, isOperator } from "../access/caller.js";
import { isAllowed, requireCredentials } from "../access/permissions.js";
import { projectKey } from "../catalog/lookup.js";
import { adapterOf, type Index } from "../kernel/deployment.js";
import { inputCheck, quote, RegistryError } from "../kernel/errors.js";
import { ROW_ONLY } from "../kernel/releases.js";
import { sortInSlices } from "../kernel/slices.js";
import { readStored } from "../projects/change-project.js";
import type { Recording } from "./recording.js";
import { isSameHolder, type Row, rowPrefix, type Tally } from "./rows.js";
import { scanRows } from "./scan.js";

const checkRequest = inputCheck("downloads request", downloadsRequestSchema);

/** Lists who fetched a project's files, oldest first. */
export async function listDownloads(
  index: Index,
  caller: Caller,
  recording: Recording | undefined,
  request: unknown,
): Promise<DownloadInfo[]> {
  requireCredentials(caller);
  const { project: name, version, since = "" } = checkRequest(request);
  const project = projectKey(name);
  const release = version ? releaseKey(version) : undefined;
  const isShown = await shownTo(index, caller, project);
  if (recording === undefined) {
    const message = "This index records no downloads. The option `downloads` turns that on.";
    throw new RegistryError("unsupported", message);
  }

  await recording.flush();
  const kept = recording.firstDay;
  const pages = scanRows(
    adapterOf(index.deployment),
    rowPrefix(project, release),
    () => true,
    since > kept ? since : kept,
  );
  const found: DownloadInfo[] = [];
  for await (const page of pages) {
    for (const { value: row } of page) {
      if (release !== undefined && row.release !== release) continue;
      found.push(...row.tallies.filter(isShown).map((tally) => infoOf(row, tally)));
    }
  }
  return sortInSlices(found, (a, b) => compareText(a.firstAt, b.firstAt));
}

/** A tally as callers see it. */
export function infoOf({ day, project, release, user, tokenId }: Row, tally: Tally): DownloadInfo {
  const { filename, index, heldIn, installer, installerVersion, ci, begun, whole } = tally;
  return {
    day,
    project,
    version: tryParseFilename(filename, project)?.version.normalized ?? release,
    filename,
    index,
    heldIn,
    user,
    tokenId,
    installer,
    installerVersion,
    ci,
    count: whole,
    partial: Math.max(0, begun - whole),
    firstAt: timestamp(new Date(tally.firstAt)),
    lastAt: timestamp(new Date(tally.lastAt)),
  };
}

/** An Owner sees their own project's files: not an upstream's of that name, nor a deleted project's. */
async function shownTo(
  index: Index,
  caller: Caller,
  project: string,
): Promise<(tally: Tally) => boolean> {
  if (isOperator(caller)) return () => true;
  const row = await readStored(index, caller, project, ROW_ONLY);
  if (!(await isAllowed(index, caller, "manage", row))) {
    const message = `Only an operator, or an Owner of ${project}, may see who fetched it.`;
    throw new RegistryError("forbidden", message);
  }
  const own = { heldIn: index.name, projectId: row.id ?? null };
  return (tally) => isSameHolder(tally, own);
}

function releaseKey(version: string): string {
  const parsed = parseVersion(version);
  if (parsed !== undefined) return parsed.canonical;
  const hint = parseVersion(version.replace(" ", "+")) ? " In a URL, write + as %2B." : "";
  throw new RegistryError("invalid_request", `${quote(version)} is no PEP 440 version.${hint}`, {
    problems: [{ field: "version", message: "must be a PEP 440 version" }],
  });
}
