import type { Route, Site } from "../../http/site.js";
import { htmlErrors } from "./error-page.js";

const PROJECT = "/account/projects/:project/";

/** The pages whose forms are posted back to them. */
const WRITING = [
  "/account/",
  "/account/projects/",
  `${PROJECT}releases/:version/`,
  `${PROJECT}roles/`,
  `${PROJECT}publishers/`,
  `${PROJECT}settings/`,
  "/account/rules/",
  "/account/reports/",
  "/account/cache/",
  "/account/webhooks/",
  "/account/tokens/",
] as const;

const READING = [PROJECT, `${PROJECT}history/`, "/account/log/"] as const;

/** The path of a page that `web.forms` adds. */
export type FormPath = (typeof WRITING | typeof READING)[number];

/** Where those pages' own styles are, under the mount. */
export const FORM_STYLESHEET_PATH = "/_/web/forms.css";

/** Loads the code of those pages, which a host without them never pays for. */
export const loadForms = (): Promise<typeof import("./forms/index.js")> =>
  import("./forms/index.js");

/** The routes that `web.forms` adds. */
export function formRoutes(site: Site): Route[] {
  if (!site.web.forms) return [];
  const sendError = htmlErrors(site);
  const route = (method: Route["method"], path: string): Route => {
    let handle: Route["handle"] | undefined;
    return {
      method,
      path,
      sendError,
      async handle(request, response) {
        handle ??= (await loadForms()).handlerFor(site, path);
        await handle(request, response);
      },
    };
  };
  return [
    ...[...WRITING, ...READING, "/account", FORM_STYLESHEET_PATH].map((path) => route("get", path)),
    ...WRITING.map((path) => route("post", path)),
  ];
}
