import { createHash, randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import pLimit from "p-limit";
import type { CoreMetadata } from "../python/metadata.js";
import type { BlobReference, ByteRange, FileRow, ReleaseRow } from "../storage/index.js";
import { adapterOf, type Core } from "./core.js";
import { RegistryError } from "./errors.js";
import { guard } from "./outages.js";
import type { ProjectView } from "./project-view.js";

const LARGE_METADATA_BYTES = 1024 * 1024;
/** Text this large takes many times its size in the heap, so requests for it take turns. */
const largeReads = pLimit(1);

/** A key that no other upload has, so that racing uploads never touch each other's bytes. */
export function newBlobKey(): string {
  const id = randomBytes(16).toString("hex");
  return `files/${id.slice(0, 2)}/${id}`;
}

/** Stores a few bytes durably, and returns the reference to commit. */
export async function putSmallBlob(
  core: Core,
  bytes: Buffer,
  key: string = newBlobKey(),
): Promise<Required<BlobReference>> {
  const content = Readable.from([bytes], { objectMode: false });
  await adapterOf(core).putBlob(key, content, { size: bytes.length });
  return { key, size: bytes.length, sha256: createHash("sha256").update(bytes).digest("hex") };
}

/** Deletes blobs that nothing refers to any more. What fails is left for the sweep. */
export async function discardBlobs(core: Core, keys: Iterable<string>): Promise<void> {
  try {
    for (const key of keys) await adapterOf(core).deleteBlob(key);
  } catch (err) {
    core.settings.logger.warn({ err }, "unreferenced blobs were left for the next sweep");
  }
}

/** The keys of all the blobs that these releases and files refer to. */
export function blobKeysOf(releases: readonly ReleaseRow[], files: readonly FileRow[]): string[] {
  const references = [
    ...releases.map(({ details }) => details),
    ...files.flatMap((file) => [file.coreMetadata, file.signature, file.provenance]),
  ];
  return [...files.map(({ blob }) => blob), ...references.flatMap((found) => found?.key ?? [])];
}

/** Streams a blob that a project refers to. */
export async function openBlob(
  view: ProjectView,
  key: string,
  range?: ByteRange,
): Promise<Readable> {
  const stream = await view.source.openBlob(key, range);
  if (stream !== undefined) return stream;
  if (view.origin !== "storage") throw new RegistryError("not_found", "This file is gone.");
  throw new RegistryError(
    "storage_unavailable",
    "The bytes of this file are missing from storage. An operator can check it with verify.",
  );
}

/** The failure of a blob that has another size than its row says. */
export function damagedBlob(): RegistryError {
  const message = "This file is damaged in storage. An operator can check it with verify.";
  return new RegistryError("storage_unavailable", message);
}

/** Reads the whole of a small blob that a project refers to. */
export function readBlob(view: ProjectView, key: string): Promise<Buffer> {
  return guard(async () => buffer(await openBlob(view, key)));
}

/** The metadata that a release was first uploaded with, as far as its source knows it. */
export async function readReleaseMetadata(
  view: ProjectView,
  { details }: ReleaseRow,
): Promise<Partial<CoreMetadata>> {
  if (details === undefined) return {};
  const read = async (): Promise<Partial<CoreMetadata>> =>
    JSON.parse((await readBlob(view, details.key)).toString()) as Partial<CoreMetadata>;
  return (details.size ?? 0) > LARGE_METADATA_BYTES ? largeReads(read) : read();
}
