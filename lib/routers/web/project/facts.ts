import type { CoreMetadata } from "../../../python/metadata.js";
import { vulnerabilitiesOf } from "../../../registry/advisories/lookup.js";
import { readReleaseMetadata } from "../../../registry/blobs.js";
import type { Core } from "../../../registry/core.js";
import { RegistryError } from "../../../registry/errors.js";
import type { ProjectView, ReleaseView } from "../../../registry/project-view.js";
import type { Vulnerability } from "../../../schemas/vulnerability.js";
import type { Markup } from "../html.js";
import { renderReadme } from "../readme/index.js";

/** What a page says of one release, beyond its row. */
export interface ReleaseFacts {
  readonly metadata: Partial<CoreMetadata>;
  readonly readme: Markup;
  /** Withdrawn ones too, last. */
  readonly vulnerabilities: readonly Vulnerability[];
}

/** Reads a release's metadata and advisories, and renders its description. */
export async function readReleaseFacts(
  core: Core,
  view: ProjectView,
  release: ReleaseView,
): Promise<ReleaseFacts> {
  const metadata = await readMetadataIfAny(view, release);
  // Cached apart from the page, or each new Host header would make us render it again.
  const readme = await core.cache.get({
    key: `readme ${view.row.name} ${release.key}`,
    stamp: `${view.origin} ${release.details?.key} ${metadata.description?.length}`,
    load: () => renderReadme(metadata),
    sizeOf: ({ html }) => 2 * html.length,
  });
  const known = await vulnerabilitiesOf(core, view.row.name, release.version);
  const vulnerabilities = known.toSorted((a, b) => Number(stands(b)) - Number(stands(a)));
  return { metadata, readme, vulnerabilities };
}

/** Whether an advisory has not been withdrawn. */
export function stands({ withdrawn }: Vulnerability): boolean {
  return withdrawn === null;
}

/** A source may list a file whose metadata it then cannot give. The rest of the page still helps. */
async function readMetadataIfAny(
  view: ProjectView,
  release: ReleaseView,
): Promise<Partial<CoreMetadata>> {
  try {
    return await readReleaseMetadata(view, release);
  } catch (error) {
    if (error instanceof RegistryError && error.code === "not_found") return {};
    throw error;
  }
}
