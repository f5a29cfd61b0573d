import { test } from "vitest";
import { sqliteStorage } from "../support/storages.js";
import { expectSameAsMemory } from "./model.js";
import { THREE_INDEXES } from "./operations.js";

test("over three indexes, SQLite answers as memory does, and a warm cache as a cold one", async () => {
  await expectSameAsMemory(sqliteStorage, 10, THREE_INDEXES);
}, 120_000);
