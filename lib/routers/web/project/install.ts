import type { Site } from "../../../http/site.js";
import { installsByName, isClosed, type ReleaseView } from "../../../registry/index.js";
import { pipInstall, uvAndPoetry } from "../commands.js";
import { type Markup, markup } from "../html.js";
import type { Link } from "../layout.js";

/** The bare name only where that installs this very release. */
export function requirementFor(name: string, release: ReleaseView, isPinned: boolean): string {
  return isPinned || !installsByName(release) ? `${name}==${release.version}` : name;
}

/** pip's line, and those of the other clients a click away. */
export function installLines(
  site: Site,
  link: Link,
  indexUrl: string,
  requirement: string,
): Markup {
  return markup`${pipInstall(indexUrl, requirement)}
    ${isClosed(site.index) && markup`<p class="note">This needs <a href="${link("/")}#credentials">credentials</a>.</p>`}
    <details class="clients"><summary><h2>Install with uv or Poetry</h2></summary>${uvAndPoetry(indexUrl, requirement)}</details>`;
}
