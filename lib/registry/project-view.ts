import { compareVersions, parseVersion, type Version } from "../python/version.js";
import type {
  FileRow,
  ReleaseHeadline,
  Project,
  ProjectRow,
  ReleaseRow,
  Source,
  Yank,
} from "../storage/index.js";

/** Where a project comes from: the adapter, a further source, or the upstream index. */
export type Origin = "storage" | "source" | "upstream";

/** A release with its files, in order of name. */
export interface ReleaseView extends ReleaseRow {
  readonly files: readonly FileRow[];
}

/** A project, sorted and indexed once for all who read it. It is shared: never change it. */
export interface ProjectView {
  readonly origin: Origin;
  /** What holds its blobs. */
  readonly source: Source;
  /** Changes whenever the project does. Use it as the stamp of what is rendered from it. */
  readonly stamp: string;
  readonly row: ProjectRow;
  /** Oldest version first. A quarantined project has them too: see {@link offeredReleases}. */
  readonly releases: readonly ReleaseView[];
  readonly files: ReadonlyMap<string, FileRow>;
}

const PROJECT_BYTES = 1000;
const RELEASE_BYTES = 700;
const FILE_BYTES = 1000;

/** Sorts and indexes a project. */
export function viewOf(project: Project, origin: Origin, source: Source): ProjectView {
  const { releases, files, ...row } = project;
  const filesOf = new Map(releases.map(({ key }) => [key, [] as FileRow[]]));
  for (const file of files.toSorted((a, b) => compareText(a.filename, b.filename))) {
    filesOf.get(file.release)?.push(file);
  }
  return {
    origin,
    source,
    stamp: `${origin} ${row.serial}`,
    row,
    releases: sortByVersion(releases).map((release) => ({
      ...release,
      files: filesOf.get(release.key) ?? [],
    })),
    files: new Map(files.map((file) => [file.filename, file])),
  };
}

/** About how much memory a view holds. */
export function sizeOfView(view: ProjectView | undefined): number {
  if (view === undefined) return 0;
  let bytes = PROJECT_BYTES;
  for (const { summary = "", files } of view.releases) {
    bytes += RELEASE_BYTES + summary.length;
    for (const { comment = "", requiresPython = "" } of files) {
      bytes += FILE_BYTES + comment.length + requiresPython.length;
    }
  }
  return bytes;
}

/** Whether PEP 792 forbids offering the project's files. */
export function isQuarantined(row: ProjectRow): boolean {
  return row.status === "quarantined";
}

/** The releases that installers may be shown. */
export function offeredReleases(view: ProjectView): readonly ReleaseView[] {
  return isQuarantined(view.row) ? [] : view.releases;
}

/** The release with any spelling of a version. */
export function findRelease(view: ProjectView, version: string): ReleaseView | undefined {
  const key = parseVersion(version)?.canonical;
  return view.releases.find((release) => release.key === key);
}

/** Why a file is yanked, if it is. */
export function yankOf(release: ReleaseRow, file: FileRow): Yank | undefined {
  return release.yanked ?? file.yanked;
}

/** Why a release is yanked, if it is. Some sources yank file by file. */
export function releaseYank({ yanked, files }: ReleaseView): Yank | undefined {
  return yanked ?? (files.every((file) => file.yanked) ? files[0]?.yanked : undefined);
}

/** The latest release as PyPI chooses it: unyanked before yanked, final before pre, then highest. */
export function latestOf<Release extends ReleaseHeadline>(
  releases: readonly Release[],
): Release | undefined {
  const rank = ({ yanked, version }: Release): number =>
    (yanked ? 0 : 2) + (parseVersion(version)?.isPrerelease ? 0 : 1);
  return sortByVersion(releases).reduce<Release | undefined>(
    (best, release) => (best === undefined || rank(release) >= rank(best) ? release : best),
    undefined,
  );
}

/** What a project's row repeats of these releases, so that lists need not read them. */
export function headlinesOf(
  releases: readonly ReleaseHeadline[],
): Pick<ProjectRow, "latest" | "newest"> {
  const headlines = sortByVersion(releases).map(({ version, summary, createdAt, yanked }) => ({
    version,
    summary,
    createdAt,
    yanked,
  }));
  const newest = headlines.toSorted((a, b) => compareText(a.createdAt, b.createdAt)).at(-1);
  return { latest: latestOf(headlines), newest };
}

/** Orders text by code unit, which no locale can change. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** In PEP 440 order, lowest first. A release whose version does not parse is left out. */
export function sortByVersion<Release extends { readonly version: string }>(
  releases: readonly Release[],
): Release[] {
  return releases
    .map((release) => [parseVersion(release.version), release] as const)
    .filter((pair): pair is [Version, Release] => pair[0] !== undefined)
    .sort(([a], [b]) => compareVersions(a, b))
    .map(([, release]) => release);
}
