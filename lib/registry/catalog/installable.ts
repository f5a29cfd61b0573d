import { parseVersion } from "../../python/version.js";
import type { ProjectRow, ReleaseHeadline } from "../../storage/index.js";
import { readableLineage } from "../access/permissions.js";
import { latestOf } from "../kernel/releases.js";
import { giveWay } from "../kernel/slices.js";
import type { Contents } from "./contents.js";
import { joinLayers } from "./layers.js";
import { findHeld, isLive } from "./lookup.js";
import type { ReleaseView } from "./part.js";
import { type ProjectView, releaseYank } from "./project-view.js";
import { mayRead, type Reader } from "./reader.js";

/**
 * The release that comes closest to what a bare name installs. Unlike the JSON API's latest, it
 * passes over one with no files, and one whose files are all yanked, as an upstream lists it.
 */
export async function installableOf(contents: Contents): Promise<ReleaseView | undefined> {
  const best: ReleaseView[] = [];
  for (const part of contents.parts.toReversed()) {
    const offered = part.read().filter(({ files }) => files.length > 0);
    const release = latestOf(offered.map((each) => ({ ...each, yanked: releaseYank(each) })));
    if (release && installsByName(release)) return contents.release(release.key);
    if (release) best.push(release);
    await giveWay();
  }
  const key = latestOf(best)?.key;
  return key === undefined ? contents.latest() : contents.release(key);
}

/** Whether every installer takes this release without being asked for its version. */
export function installsByName(release: ReleaseView): boolean {
  return !releaseYank(release) && !parseVersion(release.version)?.isPrerelease;
}

/**
 * The release that a list shows for a project: the one that its row names, or if that has lost its
 * files, the one that installs. It asks no upstream, and as a rule reads one release.
 */
export async function listedRelease(
  reader: Reader,
  { name }: ProjectRow,
  named: ReleaseHeadline,
): Promise<ReleaseHeadline> {
  const layers: ProjectView[] = [];
  for (const index of readableLineage(reader.index, reader.caller)) {
    const layer = await findHeld(reader, index, name, { hurry: true, inPart: true });
    if (!layer || !isLive(layer) || !(await mayRead(reader, index, layer.row))) continue;
    if ((await layer.release(named.version))?.files.length) return named;
    layers.push(layer);
  }
  const view = await joinLayers(reader, layers);
  return (view && (await installableOf(await view.contents()))) ?? named;
}
