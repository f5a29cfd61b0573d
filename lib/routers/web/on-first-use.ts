import type { Route } from "../../http/site.js";

/** A handler that is made at its first request, so that importing the package does not load its code. */
export function onFirstUse(make: () => Promise<Route["handle"]>): Route["handle"] {
  let handle: Route["handle"] | undefined;
  return async (request, response) => {
    handle ??= await make();
    await handle(request, response);
  };
}
