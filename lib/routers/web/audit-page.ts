import { openCatalog } from "../../http/credentials.js";
import { projectPath, queryOf } from "../../http/links.js";
import type { Route, Site } from "../../http/site.js";
import { operationsFor, sliceOf } from "../../registry/index.js";
import type { AuditReport, Finding } from "../../schemas/downloads.js";
import { badge, clip, counted, day, dayText, factRow, type Tone } from "./format.js";
import { type Content, externalLink, markup } from "./html.js";
import { type Link, linksFrom, renderPage } from "./layout.js";
import { pageNumber, pager } from "./paging.js";
import { listItems } from "./project/sections.js";

/** Where the audit is, under the mount. */
export const AUDIT_PATH = "/_/web/audit";

const FINDINGS_ON_PAGE = 50;
const MOST_FETCHERS = 50;
const TONES: Record<string, Tone> = { critical: "danger", high: "danger", medium: "warning" };

/** The audit, for operators. It names people, so it is made for each request and never kept. */
export function auditHandler(site: Site): Route["handle"] {
  return async (request, response) => {
    const { caller } = await openCatalog(site, request);
    const page = pageNumber(queryOf(request), "page");
    const report = await operationsFor(site.index, site.features, caller).audit();
    const link = linksFrom(site, request);
    const { body, contentType } = renderPage(site, link, {
      title: "Audit",
      banner: markup`<h1>Audit</h1>${summary(report)}`,
      body: [findingsSection(link, report, page), namesakesSection(report)],
    });
    response.writeHead(200, {
      "Content-Type": contentType,
      "Content-Length": Buffer.byteLength(body),
      "Cache-Control": "private, no-store",
    });
    response.end(body);
  };
}

function summary({ findings, knownAdvisories, downloadsSince }: AuditReport): Content {
  const malware = findings.filter((finding) => finding.malware).length;
  const affected = counted(findings.length, "version has", "versions have");
  const lead =
    knownAdvisories === 0
      ? "No advisories are stored, so nothing was checked."
      : markup`<strong>${affected} advisories</strong>${malware > 0 && `, and ${counted(malware, "is", "are")} malware`}.`;
  return markup`<p class="lead">${lead}</p>
    ${factRow(
      `Checked against ${counted(knownAdvisories, "advisory", "advisories")}`,
      downloadsSince
        ? markup`Downloads since ${day(downloadsSince)}`
        : "Downloads are not recorded",
    )}`;
}

function findingsSection(link: Link, report: AuditReport, page: number): Content {
  const shown = sliceOf(report.findings, page, FINDINGS_ON_PAGE);
  if (shown.items.length === 0) return undefined;
  const items = shown.items.map(
    (each) =>
      markup`<li class="finding">${heading(link, each)}${each.advisories.map(advisory)}
        ${report.downloadsSince !== null && fetchers(each)}</li>`,
  );
  return markup`<section><h2>Worst first</h2><ul class="rows">${items}</ul>
    ${pager("Pages of the audit", shown, (number) => `?page=${number}`)}</section>`;
}

function heading(link: Link, finding: Finding): Content {
  const { project, version, origin, held, heldIn } = finding;
  const name = `${project} ${version}`;
  const where =
    origin === "upstream"
      ? held
        ? "Cached from upstream"
        : "From upstream, since evicted"
      : held
        ? `Private, in ${heldIn.join(", ")}`
        : "Private, since deleted";
  const title = held ? markup`<a href="${link(projectPath(project, version))}">${name}</a>` : name;
  return markup`<h3>${title}${gravity(finding)}</h3>${factRow(where)}`;
}

function gravity({ malware, severity }: Pick<Finding, "malware" | "severity">): Content {
  if (malware) return badge("Malware", "danger");
  const word = severity ?? "unscored";
  return badge(word.charAt(0).toUpperCase() + word.slice(1), TONES[word] ?? "plain");
}

function advisory(each: Finding["advisories"][number]): Content {
  const { id, link, summary: text, fixedIn, aliases, malware, severity, score } = each;
  return markup`<div class="advisory"><p>${externalLink(link, id)} ${clip(text)}</p>
    ${factRow(
      !malware &&
        `Severity: ${severity ?? "unscored"}${score === null ? "" : ` (${score.toFixed(1)})`}`,
      fixedIn.length > 0 && `Fixed in ${clip(fixedIn.join(", "))}`,
      aliases.length > 0 && `Also known as ${clip(aliases.join(", "))}`,
    )}</div>`;
}

function fetchers({ project, version, fetchedBy }: Finding): Content {
  if (fetchedBy.length === 0) return markup`<p class="note">No download is recorded.</p>`;
  const rows = fetchedBy.slice(0, MOST_FETCHERS).map(
    ({ user, firstAt, lastAt, count, partial, tokenIds }) => markup`<tr>
      <th scope="row">${user === null ? markup`<i>Anonymous</i>` : markup`<bdi>${clip(user)}</bdi>`}</th>
      <td>${moment(firstAt)}</td><td>${moment(lastAt)}</td>
      <td>${count.toLocaleString("en")}${partial > 0 && `, and ${partial.toLocaleString("en")} partial`}</td>
      <td>${tokenIds.length > 1 ? counted(tokenIds.length, "token") : markup`<code>${tokenIds[0]}</code>`}</td>
    </tr>`,
  );
  const rest = fetchedBy.length - rows.length;
  const headings = ["Fetched by", "First (UTC)", "Last (UTC)", "Count", "Token"];
  return markup`<table class="fetchers" aria-label="Who fetched ${project} ${version}">
      <thead><tr>${headings.map((text) => markup`<th scope="col">${text}</th>`)}</tr></thead>
      <tbody>${rows}</tbody>
    </table>
    ${rest > 0 && markup`<p class="note">And ${counted(rest, "more user")}: <code>express-pypi downloads ${project} ${version}</code> lists them all.</p>`}`;
}

function moment(time: string): Content {
  return markup`<time datetime="${time.slice(0, 19)}Z">${dayText(time)}, ${time.slice(11, 16)}</time>`;
}

function namesakesSection({ namesakes }: AuditReport): Content {
  if (namesakes.length === 0) return undefined;
  const items = listItems(
    namesakes,
    ({ project, advisories }) =>
      markup`<b>${project}</b> <span class="muted">${clip(advisories.join(", "))}</span>`,
  );
  return markup`<section><h2>Private names that malware has used</h2>
    <p class="note">Somebody published malware under these names elsewhere. Your own releases are not
      affected, but a machine that also asks a public index may have installed it.</p>
    <ul class="rows tight">${items}</ul></section>`;
}
