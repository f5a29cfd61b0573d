import { test } from "vitest";
import { sqliteStorage } from "../support/storages.js";
import { expectSameAsMemory } from "./model.js";

test("SQLite answers as memory does, and a warm cache as a cold one", async () => {
  await expectSameAsMemory(sqliteStorage, 10);
}, 120_000);
