import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { startMariadb, startPostgres } from "../support/real/databases.js";
import { sharedPostgres, sharedS3 } from "../support/real/shared.js";
import { eventually, expectRetryLater, pathOf } from "./client.js";
import { deploy } from "./deployment.js";
import { gate, MiB, pausedForm, wheelOf } from "./forms.js";
import { startRelay } from "./relay.js";

const large = wheelOf("large", 40 * MiB);
const small = wheelOf("small");

async function startWithFiles(index) {
  const { client } = await index.start();
  for (const file of [large, small]) expect((await client.upload(file)).status).toBe(200);
  return client;
}

const healthOf = (client) => async () => (await client.get("/_/health")).status;

test.each([
  ["PostgreSQL", startPostgres],
  ["MariaDB", startMariadb],
])("when %s stops, all is a 503 until it is back", async (_name, start) => {
  const database = await start();
  onTestFinished(database.dispose);
  const index = deploy({ flags: ["--database", await database.createDatabase()] });
  const client = await startWithFiles(index);
  await client.expectWhole(small);

  const interrupted = wheelOf("interrupted", 100_000);
  const stopped = gate();
  const upload = client.post(pausedForm(interrupted, stopped));
  await eventually(index.spooled).toHaveLength(1);
  const download = await client.startDownload(large);
  // These upload without pause, so that the stop meets some of them in their commits.
  const accepted = [];
  const uploaders = ["a", "b", "c", "d"].map(async (name) => {
    for (let major = 1; ; major += 1) {
      const file = wheelOf(name, 0, { version: `${major}` });
      const answer = await client.upload(file);
      if (answer.status !== 200) return { file, answer };
      accepted.push(file);
    }
  });
  await eventually(() => accepted.length).toBeGreaterThan(8);
  await database.stop();
  stopped.open();

  const refused = await Promise.all(uploaders);
  for (const { answer } of [...refused, { answer: await upload }]) expectRetryLater(answer, 503);
  expect((await buffer(download)).equals(large.content)).toBe(true);
  for (const path of [
    ...["/simple/", "/simple/small/", "/simple/unknown/", "/pypi/small/json", "/stats/", "/"],
    ...[pathOf(small), `${pathOf(large)}.metadata`, "/project/small/", "/manage/projects"],
  ]) {
    expectRetryLater(await client.get(path), 503);
  }
  expect(await healthOf(client)()).toBe(503);

  await database.start();
  await eventually(healthOf(client)).toBe(200);
  expect((await client.get("/simple/interrupted/")).status).toBe(404);
  const retried = [interrupted, ...refused.map(({ file }) => file)];
  for (const file of retried) expect((await client.upload(file)).status).toBe(200);
  for (const file of [...accepted, ...retried]) await client.expectWhole(file);
  expect(index.spooled()).toEqual([]);
  await index.verify();
});

test("an upload whose commit landed unheard is a 503, and keeps its bytes", async () => {
  const postgres = await sharedPostgres();
  const relay = await startRelay(postgres.port);
  const url = (await postgres.createDatabase()).replace(`:${postgres.port}/`, `:${relay.port}/`);
  const index = deploy({ flags: ["--database", url] });
  const client = await startWithFiles(index);

  const file = wheelOf("unheard", 1000);
  relay.stopWhen = ({ isReply, lastSent }) => isReply && lastSent.includes("commit\0");
  expectRetryLater(await client.upload(file), 503);
  await relay.start();

  await eventually(healthOf(client)).toBe(200);
  await client.expectWhole(file);
  expect((await client.upload(file)).body).toMatchObject({ created: false });
  await index.verify();
});

test("when S3 goes away, files are a 503 until it is back, and none is cut short unseen", async () => {
  const s3 = await sharedS3();
  const relay = await startRelay(s3.port);
  const index = deploy({
    flags: ["--files", `s3://${await s3.createBucket()}`],
    env: { ...s3.env, AWS_ENDPOINT_URL: `http://127.0.0.1:${relay.port}` },
  });
  const client = await startWithFiles(index);

  const download = await client.startDownload(large);
  const interrupted = wheelOf("interrupted", 40 * MiB);
  let chunks = 0;
  relay.stopWhen = ({ isReply }) => !isReply && (chunks += 1) > 100;
  expectRetryLater(await client.upload(interrupted), 503);
  await expect(buffer(download)).rejects.toThrow("aborted");

  expectRetryLater(await client.upload(wheelOf("another")), 503);
  for (const path of [
    pathOf(large),
    pathOf(small),
    `${pathOf(small)}.metadata`,
    "/pypi/small/json",
  ]) {
    expectRetryLater(await client.get(path), 503);
  }
  expect(await healthOf(client)()).toBe(503);
  const { projects } = (await client.get("/simple/")).body;
  expect(projects.map(({ name }) => name)).toEqual(["large", "small"]);

  await relay.start();
  expect((await client.upload(interrupted)).body).toMatchObject({ created: true });
  for (const file of [large, small, interrupted]) await client.expectWhole(file);
  expect((await client.get("/pypi/small/json")).status).toBe(200);
  expect(index.spooled()).toEqual([]);
  await index.verify();
});
