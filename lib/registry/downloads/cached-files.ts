import { tryParseFilename } from "../../python/filename.js";
import { compareText, compareVersions, type Version } from "../../python/version.js";
import type { CachedFileInfo } from "../../schemas/downloads.js";
import { type Adapter, timestamp } from "../../storage/index.js";
import { sortInSlices } from "../kernel/slices.js";
import { type CachedFile, FILE_PREFIX } from "../upstream/cache/cached-file.js";
import { UPSTREAM } from "../upstream/cache/store.js";

/** A cached distribution, and its version. */
export interface Cached {
  readonly info: CachedFileInfo;
  readonly version: Version;
}

/** Yields the distributions that are cached from any upstream, without their core metadata. */
export async function* eachCached(adapter: Adapter, name?: string): AsyncGenerator<Cached> {
  const prefix = name === undefined ? FILE_PREFIX : `${FILE_PREFIX}upstream/${name}/`;
  for await (const { value } of UPSTREAM.each(adapter, prefix)) {
    const { project, filename, size, sha256 = null, usedAt } = value as CachedFile["value"];
    const version = tryParseFilename(filename, project)?.version;
    if (version === undefined) continue;
    const lastUsedAt = timestamp(new Date(usedAt));
    const info = { project, version: version.normalized, filename, size, sha256, lastUsedAt };
    yield { info, version };
  }
}

/** The same as a list, by project and version. */
export async function listCached(adapter: Adapter, name?: string): Promise<CachedFileInfo[]> {
  const all: Cached[] = [];
  for await (const cached of eachCached(adapter, name)) all.push(cached);
  const sorted = await sortInSlices(
    all,
    (a, b) =>
      compareText(a.info.project, b.info.project) ||
      compareVersions(a.version, b.version) ||
      compareText(a.info.filename, b.info.filename),
  );
  return sorted.map(({ info }) => info);
}
