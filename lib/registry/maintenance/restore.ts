import { createReadStream } from "node:fs";
import path from "node:path";
import type { Adapter, JournalEntry, Project, StoredRecord } from "../../storage/index.js";
import { quote, RegistryError } from "../kernel/errors.js";
import type { RecordKind } from "../kernel/record-kind.js";
import { ifAbsent, readLines } from "./files.js";
import type { BackupReport, BlobLine, Manifest } from "./format.js";
import { blobFile, listFile, LISTS, readManifest, reportOf } from "./format.js";
import { inParallel } from "./iterate.js";
import { Meter, type ProgressOptions } from "./progress.js";
import { type Checksum, checksumOf, matches } from "./references.js";
import { checkTarget, claimTarget, RESTORE_MARKER } from "./restore-target.js";

const BATCH_ITEMS = 500;
const BATCH_CHARACTERS = 4 * 1024 * 1024;

/**
 * Fills empty storage from a backup, which it first checks whole. If it is interrupted, running it
 * again finishes the job.
 */
export async function restore(
  storage: Adapter,
  kinds: readonly RecordKind[],
  directory: string,
  options: ProgressOptions = {},
): Promise<BackupReport> {
  const meter = new Meter(options);
  const manifest = await readManifest(directory);
  const { lists } = manifest;
  // Checking a large backup takes long, so the wrong storage is refused before that as well.
  await checkTarget(storage, kinds, directory, manifest);
  await checkBackup(directory, manifest, meter);
  const { resumed, lastPosition, commit } = await claimTarget(storage, kinds, directory, manifest);

  meter.begin("restoring blobs", lists.blobs.lines);
  await inParallel(readLines<BlobLine>(listFile(directory, "blobs")), async (blob) => {
    if (!(resumed && (await isStored(storage, blob)))) {
      const content = createReadStream(blobFile(directory, blob.sha256));
      await storage.putBlob(blob.key, content, { size: blob.size });
    }
    meter.read(blob.size);
    meter.step();
  });

  meter.begin("restoring projects", lists.projects.lines);
  for await (const project of readLines<Project>(listFile(directory, "projects"))) {
    const { releases, files, ...row } = project;
    await commit({ project: { row, putReleases: releases, putFiles: files } });
    meter.step();
  }

  meter.begin("restoring records", lists.records.lines);
  for await (const putRecords of batches<StoredRecord>(listFile(directory, "records"))) {
    await commit({ putRecords });
    meter.step(putRecords.length);
  }

  // The journal goes last, because its entries are what tells a cache to read again.
  meter.begin("restoring the journal", lists.journal.lines);
  for await (const entries of batches<JournalEntry>(listFile(directory, "journal"))) {
    await commit({ journal: entries.filter(({ position }) => position > lastPosition) });
    meter.step(entries.length);
  }

  const end = await storage.lastPosition();
  for (const kind of kinds.filter(({ rules }) => rules.followsJournal)) {
    for (const { id, value } of await (kind as RecordKind<{ position: number }>).all(storage)) {
      if (value.position > end) {
        await commit({ putRecords: [kind.record(id, { ...value, position: end })] });
      }
    }
  }

  await commit({ deleteRecords: [RESTORE_MARKER] });
  return reportOf(manifest);
}

async function isStored(storage: Adapter, blob: BlobLine): Promise<boolean> {
  const content = await storage.openBlob(blob.key);
  return content !== undefined && matches(blob, await checksumOf(content));
}

async function* batches<T>(file: string): AsyncGenerator<T[]> {
  let batch: T[] = [];
  let characters = 0;
  for await (const item of readLines<T>(file)) {
    batch.push(item);
    characters += JSON.stringify(item).length;
    if (batch.length < BATCH_ITEMS && characters < BATCH_CHARACTERS) continue;
    yield batch;
    [batch, characters] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

/** Reads every byte of a backup, and refuses it unless all match their checksums. */
async function checkBackup(directory: string, manifest: Manifest, meter: Meter): Promise<void> {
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
