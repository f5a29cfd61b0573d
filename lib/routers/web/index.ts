import type { Area, Route } from "../../http/site.js";
import { htmlErrors } from "./error-page.js";
import { formRoutes } from "./form-routes.js";
import { AUDIT_PATH } from "./form-paths.js";
import { onFirstUse } from "./on-first-use.js";
import { stylesheetRoute } from "./stylesheet.js";

const PROJECT_PATHS = [
  "/project/:project/",
  "/project/:project/:version/",
  "/project/:project",
  "/project/:project/:version",
];

/** Pages for people. They need no script, and only read unless `web.forms` is on. */
export const webArea: Area = {
  name: "webRouter",
  routes(site) {
    const page = { method: "get", sendError: htmlErrors(site) } as const;
    const handlerOf = (name: keyof typeof import("./read-pages.js")): Route["handle"] =>
      onFirstUse(async () => (await import("./read-pages.js"))[name](site));
    return [
      { ...page, path: "/", handle: handlerOf("homeHandler") },
      ...PROJECT_PATHS.map((path) => ({ ...page, path, handle: handlerOf("projectHandler") })),
      { ...page, path: AUDIT_PATH, handle: handlerOf("auditHandler") },
      stylesheetRoute(site),
      ...formRoutes(site),
    ];
  },
};
