import { onTestFinished, test } from "vitest";
import { memoryAdapter } from "../../../adapters/memory/index.js";
import { scratchFolder, sqliteStorage } from "../../support/storages.js";
import { expectSeamlessMove, expectSoundLiveBackup } from "./scenarios.js";

test("an index moves from memory to SQLite and back with every page the same", () =>
  expectSeamlessMove(memoryAdapter(), sqliteStorage(), memoryAdapter()));

test("SQLite is backed up through a second connection while uploads never pause", async () => {
  const folder = scratchFolder();
  const reader = sqliteStorage(folder);
  onTestFinished(() => reader.close());
  await expectSoundLiveBackup(sqliteStorage(folder), reader, memoryAdapter());
});
