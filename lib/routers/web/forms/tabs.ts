import { isOperator } from "../../../registry/index.js";
import { AUDIT_PATH } from "../form-paths.js";
import { badge } from "../format.js";
import { type Content, type Markup, markup } from "../html.js";
import { ACCOUNT_PATH } from "../viewer.js";
import type { View, Visit } from "./page.js";
import { quoted } from "./parts.js";

/** A path under the mount, and its label. */
export type Tab = readonly [path: string, label: string];

/** Links to the pages that belong together, with the current one marked. */
export function tabs({ link }: Visit, all: readonly (Tab | false)[], current: string): Markup {
  const links = all.map(
    (tab) =>
      tab &&
      markup`<a href="${link(tab[0])}"${tab[1] === current && markup` aria-current="page"`}>${tab[1]}</a>`,
  );
  return markup`<nav class="tabs" aria-label="Sections">${links}</nav>`;
}

/** One of the pages of an account, which for an operator include those of the whole index. */
export function accountView(visit: Visit, title: string, body: Content): View {
  const { caller, site } = visit;
  const signOut = site.viewer?.signOut;
  const hasUpstream = [...site.index.deployment.indexes.values()].some(
    ({ upstreams }) => upstreams.length > 0,
  );
  const own: Tab[] = [
    [ACCOUNT_PATH, "API tokens"],
    ["/account/projects/", "Your projects"],
  ];
  const operators: (Tab | false)[] = [
    ["/account/rules/", "Rules"],
    ["/account/reports/", "Reports"],
    hasUpstream && ["/account/cache/", "Upstream cache"],
    ["/account/webhooks/", "Webhooks"],
    ["/account/tokens/", "All tokens"],
    ["/account/log/", "Audit log"],
    [AUDIT_PATH, "Advisories"],
  ];
  return {
    title,
    banner: markup`<h1>${title}</h1>
      <div class="who"><p>Signed in as <strong>${quoted(caller.actor ?? "")}</strong>${isOperator(caller) && badge("Operator", "plain")}</p>
        ${signOut && markup`<form method="post" action="${signOut}"><button class="button quiet">Sign out</button></form>`}</div>
      ${tabs(visit, isOperator(caller) ? [...own, ...operators] : own, title)}`,
    body,
  };
}
