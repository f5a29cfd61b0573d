import {
  type Catalog,
  isUpstreamFile,
  type ProjectView,
  type ReleaseView,
} from "../../registry/index.js";
import { type DocumentFacts, info, ownership, renderFile } from "./render.js";
import { passThrough } from "./upstream.js";

/**
 * The document of a public project to which an index adds files, or whose latest release is blocked.
 * Only the upstream's own document has all the digests that the spec asks for, so a file that it
 * lacks is left out.
 */
export async function overlayDocument(
  catalog: Catalog,
  upstreamDocument: object | undefined,
  view: ProjectView,
  facts: DocumentFacts,
  withReleases: boolean,
): Promise<object> {
  const { project, release } = facts;
  const theirs = await passThrough(upstreamDocument ?? {}, view, facts, withReleases);
  const listed = [...theirs.urls, ...Object.values(theirs.releases ?? {}).flat()];
  const byName = new Map(listed.map((file) => [file.filename, file]));
  const filesOf = (each: ReleaseView): object[] =>
    each.files.flatMap<object>((file) =>
      isUpstreamFile(file) ? (byName.get(file.filename) ?? []) : renderFile(facts, each, file),
    );

  // The upstream's document of the project may be about another release than our latest.
  const isTheirs = release.files.every(isUpstreamFile);
  const described = isTheirs && (await catalog.upstreamDocument(view, release.version))?.content;
  const about = described ? await passThrough(described, view, facts, false) : undefined;
  const releases = withReleases && (await (await view.contents()).releases());
  return {
    info: about?.info ?? info(facts),
    last_serial: project.serial,
    ownership: view.origin === "upstream" ? theirs.ownership : ownership(project),
    urls: filesOf(release),
    vulnerabilities: about?.vulnerabilities ?? facts.vulnerabilities,
    ...(releases && {
      releases: Object.fromEntries(releases.map((each) => [each.version, filesOf(each)])),
    }),
  };
}
