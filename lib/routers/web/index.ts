import { identify } from "../../http/credentials.js";
import { projectPath, redirect, redirectToLink } from "../../http/links.js";
import { sendPage } from "../../http/pages.js";
import { param, queryOf } from "../../http/request.js";
import type { Area, Route, Site } from "../../http/site.js";
import { readProject } from "../../registry/catalog.js";
import { quote, RegistryError } from "../../registry/errors.js";
import { readProjectList } from "../../registry/project-list.js";
import { findRelease, type ProjectView, type ReleaseView } from "../../registry/project-view.js";
import { indexUrlOf } from "./commands.js";
import { htmlErrors } from "./error-page.js";
import { homePage } from "./home-page.js";
import { browsable, linksFrom } from "./layout.js";
import { pageNumber } from "./paging.js";
import { projectPage } from "./project/index.js";
import { stylesheetRoute } from "./stylesheet.js";

const PROJECT_PATHS = [
  "/project/:project/",
  "/project/:project/:version/",
  "/project/:project",
  "/project/:project/:version",
];

/** Pages for people. They only read, and need no script. */
export const webArea: Area = {
  name: "webRouter",
  routes(site) {
    browsable.add(site.core);
    const page = { method: "get", sendError: htmlErrors(site) } as const;
    return [
      { ...page, path: "/", handle: homeHandler(site) },
      ...PROJECT_PATHS.map((path) => ({ ...page, path, handle: projectHandler(site) })),
      stylesheetRoute(site),
    ];
  },
};

function homeHandler(site: Site): Route["handle"] {
  return async (request, response) => {
    // A router sees its mount root as `/` with or without the slash, but relative links need it.
    const [path = ""] = request.originalUrl.split("?");
    if (request.baseUrl !== "" && !path.endsWith("/")) {
      return redirectToLink(request, response, `.${path.slice(path.lastIndexOf("/"))}/`);
    }

    const list = await readProjectList(site.core, await identify(site, request));
    const query = queryOf(request);
    const choice = {
      indexUrl: indexUrlOf(site, request),
      query: query.get("q")?.trim() ?? "",
      page: pageNumber(query, "page"),
    };
    await sendPage(site, request, response, {
      key: `web / ${list.selection} ${JSON.stringify(choice)}`,
      stamp: list.stamp,
      render: () => homePage(site, linksFrom(site, request), list, choice),
    });
  };
}

function projectHandler(site: Site): Route["handle"] {
  const { core } = site;
  const { freshness } = core;
  return async (request, response) => {
    const name = param(request, "project");
    const version = "version" in request.params ? param(request, "version") : undefined;
    const view = await readProject(core, await identify(site, request), name, { hurry: true });
    const release = version === undefined ? undefined : requireRelease(view, version);
    const path = projectPath(view.row.name, release?.version);
    if (name !== view.row.name || version !== release?.version || !request.path.endsWith("/")) {
      return redirect(site, request, response, path);
    }

    const query = queryOf(request);
    const choice = {
      indexUrl: indexUrlOf(site, request),
      filesPage: pageNumber(query, "files"),
      historyPage: query.has("history") ? pageNumber(query, "history") : undefined,
    };
    await sendPage(site, request, response, {
      key: `web ${path} ${JSON.stringify(choice)}`,
      stamp: `${view.stamp} ${freshness.generation("advisories")} ${freshness.generation("settings")}`,
      render: () => projectPage(site, linksFrom(site, request), view, release, choice),
    });
  };
}

function requireRelease(view: ProjectView, version: string): ReleaseView {
  const release = findRelease(view, version);
  if (release !== undefined) return release;
  throw new RegistryError("not_found", `${view.row.name} has no release ${quote(version)}.`);
}
