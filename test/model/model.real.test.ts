import { test } from "vitest";
import { filesystemBlobs } from "../../adapters/filesystem/index.js";
import { knexAdapter } from "../../adapters/knex/index.js";
import { sharedMariadb, sharedPostgres } from "../support/real/shared.js";
import { scratchFolder } from "../support/storages.js";
import { expectSameAsMemory } from "./model.js";

test.each([
  ["PostgreSQL", "pg", sharedPostgres],
  ["MariaDB", "mysql2", sharedMariadb],
])("%s answers as memory does, and a warm cache as a cold one", async (_name, client, server) => {
  const connection = await (await server()).createDatabase();
  let sequence = 0;
  const createStorage = () =>
    knexAdapter({
      knex: { client, connection },
      tablePrefix: `model${(sequence += 1)}_`,
      blobs: filesystemBlobs({ directory: scratchFolder() }),
    });
  await expectSameAsMemory(createStorage, 10);
});
