import { projectPath } from "../../http/links.js";
import { parseVersion } from "../../python/version.js";
import { advisoriesOf, type Catalog, type PublicPackage } from "../../registry/index.js";
import type { ProjectRow, ReleaseHeadline } from "../../storage/index.js";
import { badge, clip, counted, day, statusBadge } from "./format.js";
import { type Content, type Markup, markup } from "./html.js";
import type { Link } from "./layout.js";

const LONGEST_SUMMARY = 200;

/** One of our projects in a list, with a release that its row names. */
export async function projectRow(
  catalog: Catalog,
  link: Link,
  project: ProjectRow,
  named: ReleaseHeadline | undefined,
): Promise<Markup> {
  const { name, displayName, latest } = project;
  const release = named && (await catalog.listedRelease(project, named));
  const isLatest = release !== named || release?.version === latest?.version;
  const warning = release && (await advisoryBadge(catalog, name, release.version));
  return markup`<li>
    <div class="row">
      <h3><a href="${link(projectPath(name, isLatest ? undefined : release?.version))}">${displayName}</a>
        ${release && markup`<span class="muted">${release.version}</span>`}
        ${statusBadge(project)}${release?.yanked && badge("Yanked", "warning")}${warning}</h3>
      ${release && day(release.createdAt)}
    </div>
    ${release?.summary && markup`<p>${clip(release.summary, LONGEST_SUMMARY)}</p>`}
  </li>`;
}

/** A package of an upstream in a list. */
export async function publicRow(
  catalog: Catalog,
  link: Link,
  { name, version }: PublicPackage,
): Promise<Markup> {
  return markup`<li>
    <div class="row">
      <h3><a href="${link(projectPath(name))}">${name}</a> <span class="muted">${version}</span>
        ${badge("Public", "plain")}${await advisoryBadge(catalog, name, version)}</h3>
    </div>
    <p class="facts">From the upstream. This version has been installed through this index.</p>
  </li>`;
}

async function advisoryBadge(catalog: Catalog, name: string, version: string): Promise<Content> {
  // A source's row may name any text as its version.
  if (parseVersion(version) === undefined) return undefined;
  const { length } = await advisoriesOf(catalog, name, version);
  return length > 0 && badge(counted(length, "vulnerability", "vulnerabilities"), "danger");
}
