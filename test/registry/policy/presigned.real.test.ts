import { expect, test } from "vitest";
import { knexAdapter } from "../../../adapters/knex/index.js";
import { s3Blobs } from "../../../adapters/s3/index.js";
import { sharedS3 } from "../../support/real/shared.js";
import { startIndex } from "../../support/start-index.js";
import { scratchFolder } from "../../support/storages.js";

test("a blocked file on S3 gets no presigned redirect, until the rule is removed", async () => {
  const s3 = await sharedS3();
  const storage = knexAdapter({
    knex: { client: "sqlite3", connection: { filename: `${scratchFolder()}/index.sqlite` } },
    blobs: s3Blobs({ bucket: await s3.createBucket(), client: s3.config, presign: true }),
  });
  const index = await startIndex({ storage });
  const wheel = await index.publish({ name: "demo", version: "1.0" });
  const { urls } = (await index.request.get("/pypi/demo/json")).body;
  const download = () => fetch(urls[0].url);
  expect((await download()).redirected).toBe(true);

  const rule = await index.registry.rules.add({
    action: "block",
    requirement: "demo==1.0",
    reason: "Steals keys",
  });

  const refused = await download();
  expect([refused.status, refused.redirected]).toEqual([403, false]);
  expect(refused.statusText).toContain("Steals keys");

  await index.registry.rules.remove(rule.id);

  expect(Buffer.from(await (await download()).arrayBuffer())).toEqual(wheel.content);
});
