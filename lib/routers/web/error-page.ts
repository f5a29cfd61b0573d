import { STATUS_CODES } from "node:http";
import { sendRefusal, statusOf } from "../../http/errors.js";
import type { SendError, Site } from "../../http/site.js";
import { markup } from "./html.js";
import { linksFrom, renderPage } from "./layout.js";

const TOKEN_HINT = markup`Reload the page. If the browser asks, give <code>__token__</code> as the
  user name and an API token as the password.`;

/** Sends refusals as pages. A 401 keeps its challenge, so a browser asks for credentials. */
export function htmlErrors(site: Site): SendError {
  return (request, response, error) => {
    const status = statusOf(error);
    const title = status === 401 ? "Sign in to see this index" : STATUS_CODES[status];
    const hint = site.core.adapter ? TOKEN_HINT : "Sign in, then reload the page.";
    const { body, contentType } = renderPage(site, linksFrom(site, request), {
      title,
      banner: markup`<h1>${title}</h1>
        <p class="lead">${status === 401 ? hint : error.message}</p>`,
      body: status === 401 && site.core.adapter && markup`<p class="note">${error.message}</p>`,
    });
    sendRefusal(request, response, error, { contentType, body: body.toString() });
  };
}
