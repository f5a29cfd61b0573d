import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Adapter, Change, JournalEntry, RecordKey } from "../../storage/index.js";
import { RegistryError } from "../kernel/errors.js";
import { JOB } from "../kernel/lease.js";
import type { RecordKind } from "../kernel/record-kind.js";
import { readLines } from "./files.js";
import { listFile, type Manifest } from "./format.js";

/** The record that stands in storage from a restore's first write to its last. */
export const RESTORE_MARKER: RecordKey = { kind: "setting", id: "unfinished-restore" };

/** Refuses storage that holds only part of a backup. */
export async function requireNoUnfinishedRestore(storage: Adapter): Promise<void> {
  if ((await storage.getRecord(RESTORE_MARKER)) === undefined) return;
  throw new RegistryError(
    "conflict",
    "A restore into this storage has not finished. If it was interrupted, run it again.",
  );
}

/** Storage that one restore is filling. */
export interface Target {
  /** An earlier run of this restore was interrupted. */
  readonly resumed: boolean;
  /** The journal has been restored up to here. */
  readonly lastPosition: number;
  /** Commits, unless another restore has taken over. */
  readonly commit: (change: Change) => Promise<void>;
}

/** Refuses storage unless it is empty, or holds only part of this very backup. Writes nothing. */
export async function checkTarget(
  storage: Adapter,
  kinds: readonly RecordKind[],
  directory: string,
  manifest: Manifest,
): Promise<{ revision: string | null; lastPosition: number }> {
  const marker = await storage.getRecord(RESTORE_MARKER);
  const lastPosition = await storage.lastPosition();
  if (marker === undefined) {
    if (lastPosition > 0 || !(await isEmpty(storage, kinds))) throw refusal("is not empty");
  } else if (!isDeepStrictEqual(marker.value, manifest.lists)) {
    throw refusal("holds part of another backup");
  } else if (lastPosition > 0 && !(await isFromBackup(storage, directory, lastPosition))) {
    throw refusal("has been written to since the restore was interrupted");
  }
  return { revision: marker?.revision ?? null, lastPosition };
}

/** Marks storage as this restore's, taking over from any earlier run. */
export async function claimTarget(
  storage: Adapter,
  kinds: readonly RecordKind[],
  directory: string,
  manifest: Manifest,
): Promise<Target> {
  const found = await checkTarget(storage, kinds, directory, manifest);
  const commitAs = async (revision: string | null, change: Change): Promise<void> => {
    const { committed } = await storage.commit({
      ...change,
      expect: [{ ...RESTORE_MARKER, revision }],
    });
    if (!committed) throw new RegistryError("conflict", "Another restore is filling this storage.");
  };
  const revision = randomUUID();
  await commitAs(found.revision, {
    putRecords: [{ ...RESTORE_MARKER, revision, value: manifest.lists }],
  });
  return {
    resumed: found.revision !== null,
    // Read again: the earlier run may have been alive until now.
    lastPosition: found.revision === null ? 0 : await storage.lastPosition(),
    commit: (change) => commitAs(revision, change),
  };
}

/**
 * Blobs do not count, so a new database can be restored over the old one's files. Nor do the leases
 * that `ready()` may already have taken.
 */
async function isEmpty(storage: Adapter, kinds: readonly RecordKind[]): Promise<boolean> {
  for (const { name: kind } of kinds.filter((each) => each !== JOB)) {
    if ((await storage.listRecords({ kind, limit: 1 })).length > 0) return false;
  }
  return (await storage.listProjects()).length === 0;
}

async function isFromBackup(
  storage: Adapter,
  directory: string,
  position: number,
): Promise<boolean> {
  const [stored] = await storage.readJournal({ after: position - 1, limit: 1 });
  for await (const entry of readLines<JournalEntry>(listFile(directory, "journal"))) {
    if (entry.position === position) return isDeepStrictEqual(entry, { ...stored });
  }
  return false;
}

function refusal(cause: string): RegistryError {
  return new RegistryError("conflict", `This storage ${cause}. Restore into empty storage.`);
}
