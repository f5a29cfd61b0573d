import { randomUUID } from "node:crypto";
import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { filesystemBlobs } from "../../adapters/filesystem/index.js";
import { knexAdapter } from "../../adapters/knex/index.js";
import { memoryAdapter } from "../../adapters/memory/index.js";

/** Which storage the HTTP tests run on. The vitest projects set it. */
export const STORAGE = process.env.TEST_STORAGE ?? "memory";

/** The driver for tests of SQLite itself. `npm run test:real` runs them again on the other. */
export const SQLITE_CLIENT = STORAGE === "better-sqlite3" ? STORAGE : "sqlite3";

/** An empty folder that is removed when the test ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "express-pypi-test-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** SQLite and files in a folder. Open one folder twice for two processes' view of one index. */
export function sqliteStorage(folder = scratchFolder(), client = "sqlite3") {
  return knexAdapter({
    knex: { client, connection: { filename: join(folder, "index.sqlite") } },
    blobs: filesystemBlobs({ directory: join(folder, "blobs") }),
  });
}

const shared = () => import("./real/shared.js");
const once = (make, made) => () => (made ??= make());

// A database and a bucket are slow to make, so the tests of a file share them under prefixes.
const postgresUrl = once(async () => (await (await shared()).sharedPostgres()).createDatabase());
const mariadbUrl = once(async () => (await (await shared()).sharedMariadb()).createDatabase());
const bucket = once(async () => {
  const s3 = await (await shared()).sharedS3();
  return { bucket: await s3.createBucket(), client: s3.config };
});

const uniquePrefix = () => `t${randomUUID().slice(0, 8)}_`;

const storages = {
  memory: memoryAdapter,
  sqlite3: sqliteStorage,
  "better-sqlite3": () => sqliteStorage(scratchFolder(), "better-sqlite3"),
  async "released-adapter"() {
    const { sqliteAdapter } = await import("../compatibility/released/sqlite-adapter.js");
    return sqliteAdapter(scratchFolder());
  },
  async "postgres-s3"() {
    const { s3Blobs } = await import("../../adapters/s3/index.js");
    return knexAdapter({
      knex: { client: "pg", connection: await postgresUrl() },
      tablePrefix: uniquePrefix(),
      blobs: s3Blobs({ ...(await bucket()), prefix: uniquePrefix() }),
    });
  },
  async mariadb() {
    return knexAdapter({
      knex: { client: "mysql2", connection: await mariadbUrl() },
      tablePrefix: uniquePrefix(),
      blobs: filesystemBlobs({ directory: scratchFolder() }),
    });
  },
};

/** Empty storage, by default of this run's kind. Whoever takes it closes it. */
export const freshStorage = async (kind = STORAGE) => storages[kind]();
