import { compareVersions, parseVersion, type Version } from "../../python/version.js";
import type { FileRow, Project, ReleaseRow } from "../../storage/index.js";
import { latestOf } from "../kernel/releases.js";
import { inSlices, sortInSlices } from "../kernel/slices.js";

/** Which releases may go. One goes only if neither `keep` nor `olderThanDays` spares it. */
export interface Selection {
  readonly covers: (version: Version) => boolean;
  readonly keep?: number | undefined;
  readonly olderThanDays?: number | undefined;
}

/** A release with its files. */
export interface WholeRelease {
  readonly row: ReleaseRow;
  readonly version: Version;
  readonly files: FileRow[];
}

const DAY_MS = 86_400_000;

/** The releases that any of the selections takes, lowest first. The project's latest always stays. */
export async function staleReleases(
  project: Project,
  selections: readonly Selection[],
): Promise<WholeRelease[]> {
  const releases = await wholeReleases(project);
  const stale = new Set<WholeRelease>();
  for (const { covers, keep = 0, olderThanDays } of selections) {
    const cutOff = olderThanDays === undefined ? Infinity : Date.now() - olderThanDays * DAY_MS;
    const isOld = ({ row, files }: WholeRelease): boolean =>
      Date.parse(row.createdAt) <= cutOff &&
      files.every(({ uploadedAt }) => Date.parse(uploadedAt) <= cutOff);
    const covered = releases.filter(({ version }) => covers(version));
    for await (const slice of inSlices(covered.slice(0, Math.max(0, covered.length - keep)), 100)) {
      for (const release of slice.filter(isOld)) stale.add(release);
    }
  }
  const { version: latest } = project.latest ?? latestOf(project.releases) ?? {};
  return releases.filter((release) => stale.has(release) && release.row.version !== latest);
}

async function wholeReleases(project: Project): Promise<WholeRelease[]> {
  const byKey = new Map<string, WholeRelease>();
  for await (const rows of inSlices(project.releases)) {
    for (const row of rows) {
      const version = parseVersion(row.version);
      if (version) byKey.set(row.key, { row, version, files: [] });
    }
  }
  for (const file of project.files) byKey.get(file.release)?.files.push(file);
  return sortInSlices([...byKey.values()], (a, b) => compareVersions(a.version, b.version));
}
