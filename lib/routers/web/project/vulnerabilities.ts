import type { Vulnerability } from "../../../schemas/vulnerability.js";
import { badge, clip, day, factRow } from "../format.js";
import { type Content, externalLink, markup } from "../html.js";
import { stands } from "./facts.js";
import { listItems, type Section } from "./sections.js";

const LONGEST_DETAILS = 5000;

/** A release's advisories. A withdrawn one is shown as such, and not counted. */
export function vulnerabilitiesSection(known: readonly Vulnerability[]): Section | undefined {
  if (known.length === 0) return undefined;
  return {
    id: "vulnerabilities",
    title: "Vulnerabilities",
    count: known.filter(stands).length,
    content: markup`<ul class="rows">${listItems(known, advisory)}</ul>`,
  };
}

function advisory(vulnerability: Vulnerability): Content {
  const { id, link, summary, details, aliases, fixed_in: fixes, withdrawn } = vulnerability;
  const fix = fixes.length > 0 ? `Fixed in ${clip(fixes.join(", "))}` : "No fix is known";
  const state = withdrawn ? badge("Withdrawn", "plain") : badge("Affects this release", "danger");
  return markup`<h3>${externalLink(link, id)}${state}</h3>
    ${summary && markup`<p>${clip(summary)}</p>`}
    ${factRow(
      withdrawn ? markup`Withdrawn on ${day(withdrawn)}` : fix,
      aliases.length > 0 && `Also known as ${clip(aliases.join(", "))}`,
    )}
    ${
      details &&
      markup`<details><summary>Details</summary><p class="prose">${clip(details, LONGEST_DETAILS)}</p></details>`
    }`;
}
