import { expect, test } from "vitest";
import { knexAdapter } from "../../adapters/knex/index.js";
import { memoryAdapter } from "../../adapters/memory/index.js";
import { createRegistry } from "../../lib/index.js";
import { buildWheel } from "../../lib/testing/distributions.js";
import { TOOLS_BIN } from "../support/real/install.js";
import { sharedPostgres, sharedS3 } from "../support/real/shared.js";
import { runTool } from "../support/real/tools.js";
import { examplePath, runExample } from "./run-example.js";

const WHEEL = buildWheel({ name: "demo", version: "1.0" });

async function pipInstall(origin) {
  const args = ["install", "--index-url", `${origin}/python/simple/`, "--target", "site", "demo"];
  return (await runTool("pip", args)).output;
}

async function tokenIn(connection) {
  const storage = knexAdapter({ knex: { client: "pg", connection }, blobs: memoryAdapter() });
  const registry = createRegistry({ storage });
  return (await registry.tokens.create({ user: "alice" }).finally(registry.close)).token;
}

test("PostgreSQL with S3: pip gets from one process what another took, and both stop cleanly", async () => {
  const [postgres, s3] = await Promise.all([sharedPostgres(), sharedS3()]);
  const env = {
    ...s3.env,
    BUCKET: await s3.createBucket(),
    DATABASE_URL: await postgres.createDatabase(),
  };
  const [first, second] = await Promise.all([1, 2].map(() => runExample("postgres-s3.js", env)));
  const token = await tokenIn(env.DATABASE_URL);

  await first.upload("__token__", token, WHEEL).expect(200);

  const installed = await pipInstall(second.origin.replace("//", `//__token__:${token}@`));
  expect(installed).toContain("Successfully installed demo-1.0");
  for (const example of [first, second]) expect(await example.stop("SIGTERM")).toEqual([0, null]);
  expect(first.output()).toContain('"action":"published"');
  expect(first.output() + second.output()).not.toContain(token);
});

test("S3 listing: pip installs what lies in the bucket, with keys that only read", async () => {
  const s3 = await sharedS3();
  const BUCKET = await s3.createBucket();
  await s3.putObject(BUCKET, `wheels/${WHEEL.filename}`, WHEEL.content);

  const { origin } = await runExample("s3-listing.js", { ...s3.readOnlyEnv, BUCKET });

  expect(await pipInstall(origin)).toContain("Successfully installed demo-1.0");
});

test("use in tests: a user's own test has pip install a made-up package", async () => {
  const args = ["--test-reporter=tap", examplePath("testing/pip-install.test.js")];

  const { output } = await runTool(process.execPath, args, { env: { PATH: TOOLS_BIN } });

  expect(output).toContain("# pass 1\n# fail 0\n");
});
