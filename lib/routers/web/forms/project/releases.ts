import { queryOf } from "../../../../http/links.js";
import { pagingOf, type ReleaseView } from "../../../../registry/index.js";
import { badge, counted, day, factRow } from "../../format.js";
import { type Content, markup } from "../../html.js";
import { pageNumber, pager } from "../../paging.js";
import type { FormPage, Visit } from "../page.js";
import { item, quoted, rows, ROWS_ON_PAGE, section } from "../parts.js";
import { managePath, openManaged, projectView } from "./managed.js";

/** A project's releases, highest first. Each leads to its own controls. */
export const releasesPage: FormPage = {
  async show(visit) {
    const project = await openManaged(visit, { orPromotes: true });
    const contents = await project.view.contents();
    const total = contents.releaseCount;
    const slice = pagingOf(total, pageNumber(queryOf(visit.request), "page"), ROWS_ON_PAGE);
    const end = total - (slice.page - 1) * ROWS_ON_PAGE;
    const releases = await contents.releases(Math.max(0, end - ROWS_ON_PAGE), end);
    const items = releases.reverse().map((each) => releaseRow(visit, project.view.row.name, each));
    const body = section(
      counted(total, "release"),
      rows(items, "This project has no releases."),
      pager("Pages of releases", slice, (page) => `?page=${page}`),
    );
    return projectView(visit, project, "Releases", body);
  },
  arrivals: { "delete-release": "The release is deleted.", "delete-file": "The file is deleted." },
};

function releaseRow({ link }: Visit, project: string, release: ReleaseView): Content {
  const { version, yanked, files, createdAt } = release;
  const href = link(managePath(project, `releases/${encodeURIComponent(version)}/`));
  return item(
    [version, yanked && badge("Yanked", "warning")],
    factRow(
      day(createdAt),
      counted(files.length, "file"),
      yanked?.reason && quoted(yanked.reason, 200),
    ),
    markup`<a class="button quiet" href="${href}" aria-label="Manage ${version}">Manage</a>`,
  );
}
