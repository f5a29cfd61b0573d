import { type ReleaseView, releaseYank } from "../../../registry/project-view.js";
import type { Vulnerability } from "../../../schemas/vulnerability.js";
import type { ProjectRow } from "../../../storage/index.js";
import { clip, counted, type Tone } from "../format.js";
import { type Content, markup } from "../html.js";
import { STATUS_WORDING } from "../status.js";
import { stands } from "./facts.js";

/** Tells of a project that is archived, deprecated or quarantined. */
export function statusNotice({ status = "active", statusReason }: ProjectRow): Content {
  const wording = STATUS_WORDING[status];
  if (wording === undefined) return undefined;
  const headline = `This project is ${status}.`;
  return notice(wording.tone, headline, [wording.meaning, because(statusReason)]);
}

/** Tells of a yanked release. */
export function yankNotice(release: ReleaseView): Content {
  const yank = releaseYank(release);
  const meaning = "Installers pass over it unless it is pinned.";
  return yank && notice("warning", "This release is yanked.", [meaning, because(yank.reason)]);
}

/** Tells of the advisories that stand. */
export function vulnerabilityNotice(vulnerabilities: readonly Vulnerability[]): Content {
  const { length } = vulnerabilities.filter(stands);
  const headline = `This release has ${counted(length, "known vulnerability", "known vulnerabilities")}.`;
  const more = markup`<a href="#vulnerabilities">See the details and fixes</a>.`;
  return length > 0 && notice("danger", headline, more);
}

function notice(tone: Tone, headline: string, text: Content): Content {
  return markup`<p class="notice ${tone}"><strong>${headline}</strong> ${text}</p>`;
}

function because(reason: string | null | undefined): Content {
  return reason && markup`<br>Reason: <bdi>${clip(reason, 1000)}</bdi>`;
}
