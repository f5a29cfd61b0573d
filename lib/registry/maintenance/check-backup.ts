import { createReadStream } from "node:fs";
import path from "node:path";
import { quote, RegistryError } from "../errors.js";
import { ifAbsent, readLines } from "./files.js";
import { blobFile, type BlobLine, listFile, LISTS, type Manifest } from "./format.js";
import { inParallel } from "./iterate.js";
import type { Meter } from "./progress.js";
import { type Checksum, checksumOf, matches } from "./references.js";

/** Reads every byte of a backup, and refuses it unless all match their checksums. */
export async function checkBackup(
  directory: string,
  manifest: Manifest,
  meter: Meter,
): Promise<void> {
  async function check(file: string, expected: Partial<Checksum>): Promise<void> {
    const actual = await checksumOf(createReadStream(file), meter).catch(ifAbsent);
    if (actual && matches(expected, actual)) return meter.step();
    const fault = actual ? "does not match its checksum" : "is missing";
    throw new RegistryError(
      "invalid_backup",
      `${quote(directory)} is damaged: ${path.relative(directory, file)} ${fault}. Nothing was restored.`,
    );
  }

  meter.begin("checking the backup's files", LISTS.length + manifest.lists.blobs.lines);
  for (const list of LISTS) await check(listFile(directory, list), manifest.lists[list]);
  await inParallel(readLines<BlobLine>(listFile(directory, "blobs")), (blob) =>
    check(blobFile(directory, blob.sha256), blob),
  );
}
