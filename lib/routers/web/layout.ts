import type { Request } from "express";
import { STATUS_CODES } from "node:http";
import { sendRefusal } from "../../http/errors.js";
import { linkTo } from "../../http/links.js";
import type { Rendered } from "../../http/pages.js";
import type { SendError, Site } from "../../http/site.js";
import { LONGEST_QUERY, MAIN } from "../../registry/index.js";
import { type Content, type Markup, markup } from "./html.js";
import { STYLESHEET_PATH } from "./stylesheet.js";

/** Gives the link from the page being rendered to a path under the mount. */
export type Link = (path: string) => string;

/** What one page puts in the frame that all share. */
export interface PageParts {
  readonly title?: string;
  /** The band under the header, with the page's `h1`. */
  readonly banner: Content;
  readonly body?: Content;
  /** The path of the page, if the header links to it. */
  readonly current?: "/" | "/stats/";
}

/** Whether there is a web router. Without one, the stats page has nothing to link to. */
export const isBrowsable = ({ routers }: Site): boolean => routers.has("webRouter");

/** A second guard for hosts with no policy of their own. It can only narrow one that has. */
function policyOf({ web }: Site): string {
  const images = web.remoteImages ? "'self' https:" : "'self'";
  return `default-src 'none'; style-src 'self'; img-src ${images}; form-action 'self'; base-uri 'none'`;
}

const titleOf = ({ web }: Site): string => web.title ?? "Python packages";

/** What sets one router's pages apart. Routers share the registry's cache, so each key needs it. */
export function frameKey({ neighbours, web }: Site): string {
  return `${neighbours.length} ${JSON.stringify(web)}`;
}

const LOGO = markup`<svg viewBox="0 0 24 24" width="24" height="24" aria-hidden="true"><path d="M12 2.5 20.5 7v10L12 21.5 3.5 17V7zM3.5 7l8.5 4.5L20.5 7M12 11.5v10"/></svg>`;

/** Links that are relative even with `baseUrl`, so a page never loads from another origin. */
export function linksFrom(site: Site, request: Request): Link {
  return (path) => linkTo({ ...site, baseUrl: undefined }, request, path);
}

/** A whole page. */
export function renderPage(site: Site, link: Link, parts: PageParts): Rendered & { body: string } {
  const { html } = markup`<!doctype html>
    <html lang="en">
    <head>
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${policyOf(site)}">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <meta name="color-scheme" content="light dark">
      <title>${parts.title && `${parts.title} · `}${site.index.name !== MAIN && `${site.index.name} · `}${titleOf(site)}</title>
      <link rel="stylesheet" href="${link(STYLESHEET_PATH)}">
    </head>
    <body>
      ${isBrowsable(site) && header(site, link, parts)}
      <main id="content">
        <div class="banner"><div class="frame">${parts.banner}</div></div>
        <div class="frame">${parts.body}</div>
      </main>
    </body>
    </html>`;
  return { body: html, contentType: "text/html; charset=utf-8", isForPeople: true };
}

/** The search box. */
export function searchForm(link: Link, query = ""): Markup {
  return markup`<form class="search" role="search" action="${link("/")}">
    <input type="search" name="q" value="${query}" maxlength="${LONGEST_QUERY}"
      aria-label="Search projects" placeholder="Name or summary"
      autocapitalize="none" spellcheck="false">
    <button>Search</button>
  </form>`;
}

function header(site: Site, link: Link, { current }: PageParts): Markup {
  const { index, neighbours, web } = site;
  const item = (path: string, label: string): Markup =>
    markup`<a href="${link(path)}"${path === current && markup` aria-current="page"`}>${label}</a>`;
  const isNamed = index.deployment.indexes.size > 1;
  const toIndexes = neighbours.length > 0 && markup` <a href="${link("/")}#indexes">Indexes</a>`;
  return markup`<header class="top"><div class="frame">
    <a class="skip" href="#content">Skip to content</a>
    <a class="brand" href="${web.homeUrl ?? link("/")}">${LOGO}${titleOf(site)}${isNamed && markup`<span class="badge plain">${index.name}</span>`}</a>
    ${current !== "/" && searchForm(link)}
    <nav aria-label="Site">${item("/", "Projects")}${toIndexes} ${item("/stats/", "Stats")}</nav>
  </div></header>`;
}

const TOKEN_HINT = markup`Reload the page. If the browser asks, give <code>__token__</code> as the
  user name and an API token as the password.`;

/** Sends refusals as pages. A 401 keeps its challenge, so a browser asks for credentials. */
export function htmlErrors(site: Site): SendError {
  return (request, response, error) => {
    const status = error.status;
    const title = status === 401 ? "Sign in to see this index" : STATUS_CODES[status];
    const hint = site.index.adapter ? TOKEN_HINT : "Sign in, then reload the page.";
    const { body, contentType } = renderPage(site, linksFrom(site, request), {
      title,
      banner: markup`<h1>${title}</h1>
        <p class="lead">${status === 401 ? hint : error.message}</p>`,
      body: status === 401 && site.index.adapter && markup`<p class="note">${error.message}</p>`,
    });
    sendRefusal(request, response, error, { contentType, body });
  };
}
