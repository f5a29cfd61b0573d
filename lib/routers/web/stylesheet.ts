import { constantPage } from "../../http/pages.js";
import type { Route, Site } from "../../http/site.js";
import { onFirstUse } from "./on-first-use.js";

/** Where the one stylesheet is, under the mount. */
export const STYLESHEET_PATH = "/_/web/style.css";

/** Serves the stylesheet. It needs no credentials, because the page that asks for them uses it. */
export function stylesheetRoute(site: Site): Route {
  const handle = onFirstUse(async () => {
    const { STYLES: body } = await import("./styles/index.js");
    return constantPage(site, { body, contentType: "text/css; charset=utf-8" });
  });
  return { method: "get", path: STYLESHEET_PATH, handle };
}
