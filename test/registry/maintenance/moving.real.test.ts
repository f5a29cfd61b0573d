import { onTestFinished, test } from "vitest";
import { filesystemBlobs } from "../../../adapters/filesystem/index.js";
import { knexAdapter } from "../../../adapters/knex/index.js";
import { memoryAdapter } from "../../../adapters/memory/index.js";
import { s3Blobs } from "../../../adapters/s3/index.js";
import { sharedMariadb, sharedPostgres, sharedS3 } from "../../support/real/shared.js";
import { scratchFolder, sqliteStorage } from "../../support/storages.js";
import { expectSeamlessMove, expectSoundLiveBackup } from "./scenarios.js";

/** A function that opens one new PostgreSQL database and bucket, as often as it is called. */
async function postgresAndS3() {
  const [postgres, s3] = await Promise.all([sharedPostgres(), sharedS3()]);
  const [connection, bucket] = await Promise.all([postgres.createDatabase(), s3.createBucket()]);
  return () =>
    knexAdapter({
      knex: { client: "pg", connection },
      blobs: s3Blobs({ bucket, client: s3.config }),
    });
}

test("an index moves from SQLite to PostgreSQL and S3, then MariaDB, with every page the same", async () => {
  const mariadb = knexAdapter({
    knex: { client: "mysql2", connection: await (await sharedMariadb()).createDatabase() },
    blobs: filesystemBlobs({ directory: scratchFolder() }),
  });
  await expectSeamlessMove(sqliteStorage(), (await postgresAndS3())(), mariadb, memoryAdapter());
});

test("PostgreSQL and S3 are backed up while uploads never pause", async () => {
  const open = await postgresAndS3();
  const reader = open();
  onTestFinished(() => reader.close());
  await expectSoundLiveBackup(open(), reader, memoryAdapter());
});
