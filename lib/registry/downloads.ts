import type { BlobReference, FileRow } from "../storage/index.js";
import { damagedBlob, readBlob } from "./blobs.js";
import { unshared } from "./cache.js";
import type { Caller } from "./caller.js";
import { readProject } from "./catalog.js";
import type { Core } from "./core.js";
import { quote, RegistryError } from "./errors.js";
import { isQuarantined, type ProjectView } from "./project-view.js";

/** A distribution file, or the core metadata or signature that stands beside it. */
export interface Download {
  readonly view: ProjectView;
  readonly file: FileRow;
  readonly blob: BlobReference;
  readonly isDistribution: boolean;
}

const COMPANIONS = [
  [".metadata", "coreMetadata"],
  [".asc", "signature"],
] as const;

/** Up to this size, a blob is kept in memory once read. */
const SMALL_BLOB_BYTES = 128 * 1024;
const HOUR_MS = 3_600_000;

/** Finds what a file URL names, if the caller may have it. Refresh the cache first. */
export async function findDownload(
  core: Core,
  caller: Caller,
  project: string,
  name: string,
): Promise<Download> {
  // A listing that has just started must wait to read the metadata that another process offered.
  const view = await readProject(core, caller, project, { hurry: !name.endsWith(".metadata") });
  if (isQuarantined(view.row)) {
    throw new RegistryError("not_found", `${view.row.name} is quarantined and offers no files.`);
  }
  const file = view.files.get(name);
  if (file !== undefined) {
    const blob = { key: file.blob, size: file.size, sha256: file.digests.sha256 };
    return { view, file, blob, isDistribution: true };
  }
  for (const [suffix, field] of COMPANIONS) {
    const owner = name.endsWith(suffix) ? view.files.get(name.slice(0, -suffix.length)) : undefined;
    const blob = owner?.[field];
    if (owner && blob) return { view, file: owner, blob, isDistribution: false };
  }
  throw new RegistryError("not_found", `${view.row.name} has no file named ${quote(name)}.`);
}

/** The download with its length, where an upstream's page leaves that out and it can be learned. */
export async function measured(core: Core, download: Download): Promise<Download> {
  const { view, blob } = download;
  if (blob.size !== undefined || view.origin !== "upstream") return download;
  return { ...download, blob: { ...blob, size: await core.upstream?.measureBlob(blob.key) } };
}

/** The bytes of a small download, from memory. A larger one gives `undefined`: stream it. */
export function readSmallDownload(core: Core, download: Download): Promise<Buffer> | undefined {
  const { view, blob } = download;
  if (blob.size === undefined || blob.size > SMALL_BLOB_BYTES) return undefined;
  return core.cache.get({
    key: `blob ${view.origin} ${view.row.name} ${blob.key}`,
    // The upstream's cache evicts by last use, so it must hear now and then that this is wanted.
    stamp: view.origin === "upstream" ? `${blob.size} ${Math.floor(Date.now() / HOUR_MS)}` : "",
    async load() {
      const bytes = await readBlob(view, blob.key);
      if (bytes.length === blob.size) return unshared(bytes);
      throw damagedBlob();
    },
    sizeOf: (bytes) => bytes.length,
  });
}
