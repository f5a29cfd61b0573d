import { expect, onTestFinished, test } from "vitest";
import { knexAdapter } from "../../adapters/knex/index.js";
import { s3Blobs } from "../../adapters/s3/index.js";
import { buildWheel } from "../../lib/testing/distributions.js";
import { sharedS3 } from "../support/real/shared.js";
import { runTool } from "../support/real/tools.js";
import { scratchFolder } from "../support/storages.js";
import { documented, startClosedIndex, succeeds, workspace } from "./support.js";

test("pip, uv and Poetry are each recorded once, by name, through presigned redirects", async () => {
  const s3 = await sharedS3();
  const storage = knexAdapter({
    knex: { client: "sqlite3", connection: { filename: `${scratchFolder()}/index.sqlite` } },
    blobs: s3Blobs({ bucket: await s3.createBucket(), client: s3.config, presign: true }),
  });
  const index = await startClosedIndex({ storage, downloads: true });
  onTestFinished(() => index.dispose());
  await index.registry
    .as({ username: "ada" })
    .publish(buildWheel({ name: "acme-app", version: "2.0" }));
  const expected = [];

  for (const client of ["pip", "uv", "Poetry"]) {
    const installer = client.toLowerCase();
    const { id, token } = await index.registry.tokens.create({ user: `${client} user` });
    const user = await workspace();
    const ci = client === "uv";
    const env = { CI: ci ? "true" : undefined };
    await succeeds(user.run(documented(`Install with ${client}`), index, token, env));
    const [installerVersion] = /\d[\d.]+/.exec((await runTool(installer, ["--version"])).stdout);
    expected.push({
      user: `${client} user`,
      tokenId: id,
      installer,
      installerVersion,
      ci,
      count: 1,
    });
  }

  expect(await index.registry.downloads.list({ project: "acme-app" })).toMatchObject(expected);
});
