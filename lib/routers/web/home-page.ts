import { projectPath } from "../../http/links.js";
import type { Rendered } from "../../http/pages.js";
import type { Site } from "../../http/site.js";
import { type Caller, newestOf, type ProjectList, sliceOf } from "../../registry/index.js";
import type { ProjectRow, ReleaseHeadline } from "../../storage/index.js";
import { installHelp, publishHelp } from "./commands.js";
import { badge, clip, counted, day, statusBadge } from "./format.js";
import { type Markup, markup } from "./html.js";
import { indexesSection } from "./indexes.js";
import { type Link, renderPage, searchForm } from "./layout.js";
import { pager } from "./paging.js";

const PROJECTS_PER_PAGE = 20;
const LONGEST_SUMMARY = 200;

/** Everything that selects a home page, besides the projects. */
export interface HomeChoice {
  readonly indexUrl: string;
  /** Empty for the recent releases. */
  readonly query: string;
  readonly page: number;
}

/** Recent releases or the results of a search, beside the lines that set up each client. */
export function homePage(
  site: Site,
  link: Link,
  caller: Caller,
  list: ProjectList,
  found: readonly ProjectRow[],
  choice: HomeChoice,
): Rendered {
  const { indexUrl, query } = choice;
  const results = resultsSection(site, link, found, choice);
  const install = installHelp(site, indexUrl);
  const publish = publishHelp(site, indexUrl);
  const indexes = indexesSection(site, link, caller);
  const count = list.projects.length;
  return renderPage(site, link, {
    title: query && `Search for ${query}`,
    current: "/",
    banner: markup`<h1>Find a package</h1>
      <p class="lead">${count > 0 ? counted(count, "project") : "No projects yet"} on this index.</p>
      ${searchForm(link, query)}`,
    body:
      count === 0
        ? markup`${results}<div class="columns even">${publish}${install}</div>${indexes}`
        : markup`<div class="columns wide-side">${results}<div>${indexes}${install}${publish}</div></div>`,
  });
}

function resultsSection(
  site: Site,
  link: Link,
  found: readonly ProjectRow[],
  choice: HomeChoice,
): Markup {
  const { query } = choice;
  const slice = sliceOf(found, choice.page, PROJECTS_PER_PAGE);
  const hrefOf = (page: number): string =>
    `?${new URLSearchParams({ ...(query && { q: query }), page: String(page) }).toString()}`;
  const rows = slice.items.map((project) =>
    projectRow(link, project, query ? project.latest : newestOf(project)),
  );
  return markup`<section id="projects">
    <h2>${query ? `${counted(slice.total, "project")} for “${query}”` : "Recent releases"}</h2>
    ${rows.length > 0 ? markup`<ol class="rows">${rows}</ol>` : nothingFound(site, query)}
    ${pager("Pages of projects", slice, hrefOf)}
  </section>`;
}

function nothingFound({ index }: Site, query: string): Markup {
  const first =
    index.adapter &&
    index.takesUploads &&
    " Publish the first project with one of the lines below.";
  const text = query
    ? "No name or summary has all of those words. Try fewer, or a part of the name."
    : ["There is nothing here yet.", first];
  const upstream =
    index.lineage.some(({ upstreams }) => upstreams.length > 0) &&
    " Projects of the upstream index install, but are not listed.";
  return markup`<p class="empty">${text}${upstream}</p>`;
}

function projectRow(link: Link, project: ProjectRow, release?: ReleaseHeadline): Markup {
  const { name, displayName } = project;
  const path = projectPath(
    name,
    release?.version === project.latest?.version ? undefined : release?.version,
  );
  return markup`<li>
    <div class="row">
      <h3><a href="${link(path)}">${displayName}</a>
        ${release && markup`<span class="muted">${release.version}</span>`}
        ${statusBadge(project)}${release?.yanked && badge("Yanked", "warning")}</h3>
      ${release && day(release.createdAt)}
    </div>
    ${release?.summary && markup`<p>${clip(release.summary, LONGEST_SUMMARY)}</p>`}
  </li>`;
}
