import { test } from "vitest";
import { filesystemBlobs } from "../../adapters/filesystem/index.js";
import { knexAdapter } from "../../adapters/knex/index.js";
import { sharedMariadb, sharedPostgres } from "../support/real/shared.js";
import { scratchFolder } from "../support/storages.js";
import { expectSameAsMemory } from "./model.js";
import { THREE_INDEXES } from "./operations.js";

test.each([
  ["PostgreSQL, with three indexes,", "pg", sharedPostgres, THREE_INDEXES],
  ["MariaDB, with one,", "mysql2", sharedMariadb, undefined],
])(
  "%s answers as memory does, and a warm cache as a cold one",
  async (_name, client, server, indexes) => {
    const connection = await (await server()).createDatabase();
    let sequence = 0;
    const createStorage = () =>
      knexAdapter({
        knex: { client, connection },
        tablePrefix: `model${(sequence += 1)}_`,
        blobs: filesystemBlobs({ directory: scratchFolder() }),
      });
    await expectSameAsMemory(createStorage, 10, indexes);
  },
);
