import type { Request, Response } from "express";
import { absoluteMountOf } from "../../../http/links.js";
import type { Site } from "../../../http/site.js";
import { RegistryError } from "../../../registry/index.js";

/**
 * Refuses a form unless the browser says that it came from this origin. A browser adds cookies and
 * remembered Basic credentials whichever site asks it to, but no page can set these two headers.
 */
export function requireSameOrigin(site: Site, request: Request): void {
  const { origin, "sec-fetch-site": relation } = request.headers;
  // Over plain http, browsers send only Origin.
  if (relation === undefined ? isOurs(site, request, origin) : relation === "same-origin") return;
  throw new RegistryError(
    "forbidden",
    "This form did not come from a page of this index, so nothing was changed. Open the page and send it from there. Programs use the API under /manage/.",
  );
}

function isOurs(site: Site, request: Request, origin: string | undefined): boolean {
  return [site, { ...site, baseUrl: undefined }]
    .map((each) => absoluteMountOf(each, request))
    .some((url) => URL.canParse(url) && new URL(url).origin === origin && origin !== "null");
}

/** Forbids frames, in which another site could steer a click. The host's own policy holds as well. */
export function forbidFraming(response: Response): void {
  response.append("Content-Security-Policy", "frame-ancestors 'none'");
  response.setHeader("X-Frame-Options", "DENY");
}
