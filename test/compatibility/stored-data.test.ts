import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { memoryAdapter } from "../../adapters/memory/index.js";
import { buildWheel, startTestIndex } from "../../lib/testing/index.js";
import { runCommand } from "../support/command.js";
import { bearer, sha256, startIndex } from "../support/start-index.js";
import { scratchFolder, sqliteStorage } from "../support/storages.js";

// Written by the first release, and never made again. Its tokens work on this data alone.
const FIXTURE = join(import.meta.dirname, "../fixtures/format-1");
const { baseUrl, token, revokedToken, files, documents } = JSON.parse(
  readFileSync(join(FIXTURE, "expected.json"), "utf8"),
);

function copyOfData() {
  const folder = scratchFolder();
  cpSync(join(FIXTURE, "data"), folder, { recursive: true });
  return folder;
}

async function open(storage) {
  const upstream = await startTestIndex();
  onTestFinished(upstream.close);
  const access = { read: "authenticated" };
  return startIndex({
    storage,
    baseUrl,
    access,
    apiVersion: "1.4",
    upstream: { url: upstream.indexUrl },
  });
}

async function restored(storage) {
  const index = await open(storage);
  await index.registry.restore(join(FIXTURE, "backup"));
  return index;
}

test.each([
  ["data folder", () => open(sqliteStorage(copyOfData()))],
  ["backup, restored into SQLite,", () => restored(sqliteStorage())],
  ["backup, restored into memory,", () => restored(memoryAdapter())],
])("the first release's %s opens whole", async (_, start) => {
  const index = await start();
  const { registry, request } = index;
  const get = (path) =>
    request
      .get(path)
      .set(bearer(token))
      .accept("application/vnd.pypi.simple.v1+json, application/json")
      .expect(200);

  // A later release may add keys, but not change or drop any.
  for (const [path, document] of Object.entries(documents))
    expect((await get(path)).body, path).toMatchObject(document);
  for (const [path, digest] of Object.entries(files))
    expect(sha256((await get(path)).body), path).toBe(digest);
  await index.simple(undefined, revokedToken).expect(401);
  expect(await registry.verify()).toMatchObject({ missing: [], damaged: [], unreferenced: [] });
  expect((await registry.evictUpstream({ maxBytes: 0 })).evicted).toMatchObject([
    { project: "public-lib" },
  ]);

  const publish = (name, version) => index.publish(buildWheel({ name, version }), "bob");
  await expect(publish("gone", "1")).rejects.toMatchObject({ code: "filename_retired" });
  await expect(publish("public-lib", "9")).rejects.toMatchObject({ code: "forbidden" });
  await publish("my-widgets", "3");
  expect((await registry.getProject("my-widgets")).serial).toBeGreaterThan(
    documents["/manage/journal"].at(-1).position,
  );
});

test("the command opens the first release's data folder", async () => {
  const { code, stdout } = await runCommand([
    "role",
    "my-widgets",
    "--json",
    "--data",
    copyOfData(),
  ]);
  expect([code, JSON.parse(stdout)]).toEqual([0, documents["/manage/projects/my-widgets"].roles]);
});
