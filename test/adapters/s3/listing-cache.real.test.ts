import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { buildWheel } from "../../../lib/testing/distributions.js";
import { writeZip } from "../../../lib/testing/archive-writers.js";
import { sharedS3 } from "../../support/real/shared.js";
import { listedBucket, sha256 } from "./listed-bucket.js";

const s3 = await sharedS3();
const bucket = await s3.createBucket();
const wheel = buildWheel({ name: "demo", version: "1.0", summary: "First" });

async function folderCache() {
  const parent = await mkdtemp(path.join(os.tmpdir(), "express-pypi-digests-"));
  onTestFinished(() => rm(parent, { recursive: true }));
  return { directory: path.join(parent, "new") };
}

test.each(["folder", "sidecars"])("after a restart, %s spare a second read", async (kind) => {
  const place = await listedBucket(s3, bucket, [wheel]);
  const cache = kind === "folder" ? await folderCache() : { sidecars: true as const };
  const restart = () => place.list({ cache }, kind === "folder" ? s3.readOnlyConfig : s3.config);
  const { files, releases } = (await restart().getProject("demo"))!;
  expect(files[0].digests.sha256).toBe(sha256(wheel.content));
  expect(await restart().getProject("demo")).toMatchObject({ files, releases });
  expect(place.readsOf(wheel)).toHaveLength(1);

  const replaced = buildWheel({ name: "demo", version: "1.0", summary: "Later" });
  await place.put(replaced);
  const [file] = (await restart().getProject("demo"))!.files;
  expect(file.digests.sha256).toBe(sha256(replaced.content));
  expect(place.errors).toEqual([]);
});

test.each([
  ["cut short", (entry: string) => entry.slice(0, 100)],
  ["altered", (entry: string) => entry.replace(sha256(wheel.content), "0".repeat(64))],
])("an entry that is %s is computed again", async (_, damage) => {
  const place = await listedBucket(s3, bucket, [wheel]);
  const cache = await folderCache();
  await place.list({ cache }).getProject("demo");
  const entry = path.join(cache.directory, (await readdir(cache.directory))[0]);
  await writeFile(entry, damage(await readFile(entry, "utf8")));
  const [file] = (await place.list({ cache }).getProject("demo"))!.files;
  expect(file.digests.sha256).toBe(sha256(wheel.content));
  expect(place.readsOf(wheel)).toHaveLength(2);
});

test("an entry goes when its object does", async () => {
  const place = await listedBucket(s3, bucket, [wheel]);
  const cache = await folderCache();
  await place.list({ cache, refreshSeconds: 0.05 }).getProject("demo");
  expect(await readdir(cache.directory)).toHaveLength(1);
  await place.remove(wheel);
  await expect.poll(() => readdir(cache.directory), { timeout: 30_000 }).toEqual([]);
});

test("a cache that cannot be written is reported once, and costs no digest", async () => {
  const place = await listedBucket(s3, bucket, [wheel, buildWheel({ name: "demo", version: "2" })]);
  const { files } = (await place.list({ cache: { sidecars: true } }).getProject("demo"))!;
  expect(files.map(({ digests }) => digests.sha256?.length)).toEqual([64, 64]);
  expect(place.errors).toEqual(["Cannot write cached digests: S3 failed with AccessDenied."]);
});

test("an unrelated archive is not read again after a restart", async () => {
  const logs = { filename: "logs-2024.zip", content: writeZip({ "app.log": "started" }) };
  const place = await listedBucket(s3, bucket, [logs]);
  const cache = await folderCache();
  expect(await place.list({ cache }).getProject("logs")).toMatchObject({ deleted: true });
  expect(await place.list({ cache }).getProject("logs")).toMatchObject({ deleted: true });
  expect(place.readsOf(logs)).toHaveLength(1);
});
