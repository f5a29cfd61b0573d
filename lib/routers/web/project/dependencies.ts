import type { CoreMetadata } from "../../../python/metadata.js";
import { clip } from "../format.js";
import { type Content, markup } from "../html.js";
import { listItems, type Section } from "./sections.js";

/** What a release requires, as its metadata words it. */
export function dependenciesSection({ requiresDist }: Partial<CoreMetadata>): Section | undefined {
  if (!requiresDist?.length) return undefined;
  return {
    id: "dependencies",
    title: "Dependencies",
    count: requiresDist.length,
    content: markup`<ul class="rows tight">${listItems(requiresDist, requirement)}</ul>`,
  };
}

/** The name stands out, so that a long list can be scanned. */
function requirement(text: string): Content {
  const [, name, versions, marker] = /^([\w.-]*)([^;]*)(.*)$/s.exec(clip(text)) ?? [];
  return markup`<code><b>${name}</b>${versions}<span class="muted">${marker}</span></code>`;
}
