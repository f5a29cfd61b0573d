import type { Request } from "express";
import { sendJsonError } from "../../http/errors.js";
import type { SendError, Site } from "../../http/site.js";
import { htmlErrors } from "./error-page.js";
import { isBrowsable } from "./layout.js";

/** Browsers name HTML first, and installers last if at all. */
export function isFromBrowser({ headers }: Request): boolean {
  return headers.accept?.startsWith("text/html") ?? false;
}

/**
 * For a route that installers use too. A browser that follows a dead or blocked link gets a page.
 * A 401 stays as it is, since no such route may lead to a login.
 */
export function errorsForBrowsers(site: Site): SendError {
  const sendHtmlError = htmlErrors(site);
  return (request, response, error) => {
    const isPage = isFromBrowser(request) && isBrowsable(site) && error.status !== 401;
    (isPage ? sendHtmlError : sendJsonError)(request, response, error);
  };
}
