import { createHash } from "node:crypto";
import { asOutage, damagedBlob, type Download } from "../../registry/index.js";
import type { Digests } from "../../storage/index.js";
import { type Algorithm, ALGORITHMS } from "./locks/hashes.js";
import type { Pin } from "./locks/lock.js";

/** What reading a file's bytes showed. */
export interface Measure {
  readonly size: number;
  readonly digests: Digests & { readonly sha256: string };
}

/** Whether a file is not what a pin asks for. A hash that is not known yet rules nothing out. */
export function isRuledOut({ target, hashes }: Pin, digests: Digests): boolean {
  const differing = hashes.filter(({ algorithm, hex }) => (digests[algorithm] ?? hex) !== hex);
  return differing.length > 0 && ("filename" in target || differing.length === hashes.length);
}

/** The hashes that the index gives for a download's bytes. */
export function listedDigests({ blob, file }: Download): Digests {
  return blob.key === file.blob ? file.digests : { sha256: blob.sha256 };
}

/** The hashes to compute for a download: those of its pins, and one that the index gives. */
export function algorithmsFor(download: Download, pins: readonly Pin[]): Algorithm[] {
  const listed = listedDigests(download);
  const other = listed.sha256 ? [] : ALGORITHMS.filter((algorithm) => listed[algorithm]);
  return [...other, ...pins.flatMap(({ hashes }) => hashes.map(({ algorithm }) => algorithm))];
}

/** Hashes some bytes, and hands each chunk on. */
export async function measure(
  content: AsyncIterable<Buffer>,
  algorithms: readonly Algorithm[],
  onChunk: (chunk: Buffer) => unknown,
): Promise<Measure> {
  const hashers = [...new Set(["sha256", ...algorithms])].map((name) => ({
    name,
    hasher: createHash(name),
  }));
  let size = 0;
  for await (const chunk of content) {
    for (const { hasher } of hashers) hasher.update(chunk);
    size += chunk.length;
    await onChunk(chunk);
  }
  const digests = hashers.map(({ name, hasher }) => [name, hasher.digest("hex")]);
  return { size, digests: Object.fromEntries(digests) as Measure["digests"] };
}

/** Whether the bytes have the size and the hashes that the index gives, as far as it gives any. */
export function isAsListed(download: Download, { size, digests }: Measure): boolean {
  const listed = listedDigests(download);
  const agrees = (name: Algorithm): boolean =>
    !listed[name] || !digests[name] || listed[name] === digests[name];
  return (download.blob.size ?? size) === size && ALGORITHMS.every(agrees);
}

/** Reads a download to its end and checks it. Whatever fails on the index's side is a `RegistryError`. */
export async function readChecked(
  download: Download,
  algorithms: readonly Algorithm[],
  onChunk: (chunk: Buffer) => unknown,
): Promise<Measure> {
  async function* content(): AsyncGenerator<Buffer> {
    try {
      yield* await download.open();
    } catch (error) {
      throw asOutage(error);
    }
  }
  const found = await measure(content(), algorithms, onChunk);
  if (isAsListed(download, found)) return found;
  throw damagedBlob();
}
