import { constantPage } from "../../http/pages.js";
import type { Route, Site } from "../../http/site.js";
import { BASE_STYLES } from "./styles/base.js";
import { DOWNLOAD_STYLES } from "./styles/downloads.js";
import { PART_STYLES } from "./styles/parts.js";
import { READ_PAGE_STYLES } from "./styles/read-pages.js";
import { README_STYLES } from "./styles/readme.js";

/** Where the one stylesheet is, under the mount. */
export const STYLESHEET_PATH = "/_/web/style.css";

/** Serves the stylesheet. It needs no credentials, because the page that asks for them uses it. */
export function stylesheetRoute(site: Site): Route {
  const body = BASE_STYLES + PART_STYLES + DOWNLOAD_STYLES + README_STYLES + READ_PAGE_STYLES;
  const handle = constantPage(site, { body, contentType: "text/css; charset=utf-8" });
  return { method: "get", path: STYLESHEET_PATH, handle };
}
