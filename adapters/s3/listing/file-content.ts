import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { DEFAULT_ARCHIVE_LIMITS, readMetadataFile } from "../../../lib/python/archive.js";
import { createDigester, type FileDigests } from "../../../lib/python/digests.js";
import { PackagingError, quote } from "../../../lib/python/errors.js";
import { searchForMetadata } from "../../../lib/python/metadata-search.js";
import { parseMetadata } from "../../../lib/python/metadata.js";
import { normalizeName } from "../../../lib/python/names.js";
import type { RandomAccess } from "../../../lib/python/random-access.js";
import { parseVersion } from "../../../lib/python/version.js";
import type { ByteRange } from "../../../lib/storage/index.js";
import type { Bucket } from "../bucket.js";
import { outage } from "../outage.js";
import type { Distribution, MetadataFacts, ObjectVersion } from "./listed-file.js";

/** Up to this size, one request for the whole file is cheaper than several for ranges. */
const SMALL_FILE_BYTES = 256 * 1024;

/** The listed version of an object has been deleted or replaced. */
export class ObjectGone extends Error {}

export function streamOf(bytes: Buffer, range?: ByteRange): Readable {
  const part = range ? bytes.subarray(range.start, range.end + 1) : bytes;
  return Readable.from([part], { objectMode: false });
}

/** The bytes of exactly one version of an object. */
export async function contentOf(bucket: Bucket, object: ObjectVersion): Promise<RandomAccess> {
  const open = async (range?: ByteRange): Promise<Readable> => {
    const stream = await bucket.open(object.key, range, object.etag);
    if (stream === undefined) throw new ObjectGone("S3 no longer has the version that it listed.");
    return stream;
  };
  if (object.size > SMALL_FILE_BYTES) return { size: object.size, open };
  const bytes = await buffer(await open());
  return { size: object.size, open: async (range) => streamOf(bytes, range) };
}

export async function readDigests(
  content: RandomAccess,
  signal: AbortSignal,
): Promise<FileDigests> {
  const digester = await createDigester();
  for await (const chunk of (await content.open()) as AsyncIterable<Buffer>) {
    signal.throwIfAborted();
    digester.update(chunk);
  }
  const { size, ...digests } = digester.finish();
  if (size !== content.size) throw outage(`gave ${size} bytes of a file of ${content.size}`);
  return digests;
}

/** @throws {PackagingError} If the archive is broken. */
export async function readMetadata(content: RandomAccess, file: Distribution): Promise<Buffer> {
  const { filename, name } = file;
  return (await readMetadataFile(content, filename, DEFAULT_ARCHIVE_LIMITS, name.project)).bytes;
}

/** Whether reading showed a sound archive that only has an sdist's name, such as `logs-2024.zip`. */
export function provesUnrelated(error: unknown, { name }: Distribution): boolean {
  if (name.packageType !== "sdist" || !(error instanceof PackagingError)) return false;
  return error.message === searchForMetadata(name).missing().message;
}

/** @throws {PackagingError} If the metadata is broken, or is another release's. */
export function metadataFacts(bytes: Buffer, { name }: Distribution): MetadataFacts {
  const metadata = parseMetadata(bytes);
  if (
    normalizeName(metadata.name) !== name.project ||
    parseVersion(metadata.version)?.canonical !== name.version.canonical
  ) {
    const claim = quote(`${metadata.name} ${metadata.version}`);
    throw new PackagingError("invalid_metadata", `Its metadata is that of ${claim}.`);
  }
  return {
    // Copies, because a slice of a string keeps all of it alive: here, the long description.
    ...structuredClone({
      displayName: metadata.name,
      summary: metadata.summary,
      requiresPython: metadata.requiresPython,
    }),
    size: bytes.length,
    sha256: createHash("sha256").update(bytes).digest("hex"),
  };
}
