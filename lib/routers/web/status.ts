import type { ProjectRow, ProjectStatus } from "../../storage/index.js";
import { badge, type Tone } from "./format.js";
import type { Content } from "./html.js";

/** How the pages show each status that is worth telling of (PEP 792). */
export const STATUS_WORDING: {
  readonly [Status in ProjectStatus]?: { label: string; tone: Tone; meaning: string };
} = {
  archived: { label: "Archived", tone: "plain", meaning: "It takes no new releases." },
  deprecated: { label: "Deprecated", tone: "warning", meaning: "Avoid it in new work." },
  quarantined: {
    label: "Quarantined",
    tone: "danger",
    meaning: "It may be unsafe, so it offers no files and cannot be installed.",
  },
};

/** A badge for a project that is not active. */
export function statusBadge({ status = "active" }: ProjectRow): Content {
  const wording = STATUS_WORDING[status];
  return wording && badge(wording.label, wording.tone);
}
