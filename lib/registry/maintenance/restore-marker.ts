import type { Adapter, RecordKey } from "../../storage/index.js";
import { RegistryError } from "../errors.js";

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
