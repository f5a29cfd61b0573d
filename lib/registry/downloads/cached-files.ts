import { tryParseFilename } from "../../python/filename.js";
import { compareText, compareVersions, type Version } from "../../python/version.js";
import type { CachedFileInfo } from "../../schemas/downloads.js";
import { type Adapter, timestamp } from "../../storage/index.js";
import { adapterOf, type Deployment } from "../kernel/deployment.js";
import { sortInSlices } from "../kernel/slices.js";
import { type CachedFile, FILE_PREFIX } from "../upstream/cache/cached-file.js";
import { UPSTREAM } from "../upstream/cache/store.js";

/** A cached distribution, and its version. */
export interface Cached {
  readonly file: CachedFile["value"];
  readonly version: Version;
}

/** Yields the distributions that are cached from any upstream, without their core metadata. */
export async function* eachCached(adapter: Adapter, name?: string): AsyncGenerator<Cached> {
  const prefix = name === undefined ? FILE_PREFIX : `${FILE_PREFIX}upstream/${name}/`;
  for await (const { value } of UPSTREAM.each(adapter, prefix)) {
    const file = value as Cached["file"];
    const version = tryParseFilename(file.filename, file.project)?.version;
    if (version !== undefined) yield { file, version };
  }
}

/** The same as a list, by project and version. */
export async function listCached(deployment: Deployment, name?: string): Promise<CachedFileInfo[]> {
  const all: Cached[] = [];
  for await (const cached of eachCached(adapterOf(deployment), name)) all.push(cached);
  const sorted = await sortInSlices(
    all,
    (a, b) =>
      compareText(a.file.project, b.file.project) ||
      compareVersions(a.version, b.version) ||
      compareText(a.file.filename, b.file.filename),
  );
  const upstreams = [...deployment.indexes.values()].flatMap((index) => index.upstreams);
  return sorted.map(({ file: { project, filename, size, sha256, owner, usedAt }, version }) => ({
    project,
    version: version.normalized,
    filename,
    size,
    sha256: sha256 ?? null,
    upstream: upstreams.find(({ cacheOwner }) => cacheOwner === owner)?.url ?? null,
    lastUsedAt: timestamp(new Date(usedAt)),
  }));
}
