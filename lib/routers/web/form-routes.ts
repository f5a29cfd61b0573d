import type { Route, Site } from "../../http/site.js";
import { htmlErrors } from "./error-page.js";
import { FORM_STYLESHEET_PATH, READING, WRITING } from "./form-paths.js";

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
