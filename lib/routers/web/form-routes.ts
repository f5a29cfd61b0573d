import type { Route, Site } from "../../http/site.js";
import { htmlErrors } from "./error-page.js";
import { FORM_STYLESHEET_PATH, READING, WRITING } from "./form-paths.js";
import { onFirstUse } from "./on-first-use.js";

/** Loads the code of those pages, which a host without them never pays for. */
export const loadForms = (): Promise<typeof import("./forms/index.js")> =>
  import("./forms/index.js");

/** The routes that `web.forms` adds. */
export function formRoutes(site: Site): Route[] {
  if (!site.web.forms) return [];
  const sendError = htmlErrors(site);
  const route = (method: Route["method"], path: string): Route => ({
    method,
    path,
    sendError,
    handle: onFirstUse(async () => (await loadForms()).handlerFor(site, path)),
  });
  return [
    ...[...WRITING, ...READING, "/account", FORM_STYLESHEET_PATH].map((path) => route("get", path)),
    ...WRITING.map((path) => route("post", path)),
  ];
}
