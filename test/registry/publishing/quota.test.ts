import { expect, onTestFinished, test } from "vitest";
import { memoryAdapter } from "../../../adapters/memory/index.js";
import { createRegistry } from "../../../lib/index.js";
import { buildSdist, buildWheel } from "../../../lib/testing/index.js";
import { countedAdapter } from "../../support/counted.js";
import { startIndex } from "../../support/start-index.js";

const wheel = (version, name = "demo") => buildWheel({ name, version });
const sizeOf = (...files) => files.reduce((total, { content }) => total + content.length, 0);
const [one, two, three] = ["1", "2", "3"].map((version) => wheel(version));

function open(options) {
  const registry = createRegistry(options);
  onTestFinished(() => registry.close());
  return registry;
}

async function blobsIn(storage) {
  const keys = [];
  for await (const { key } of storage.listBlobs()) keys.push(key);
  return keys.sort();
}

test("an upload past the quota is a 413 with the numbers, and deleting makes room", async () => {
  const projectBytes = sizeOf(one, two);
  const { upload, token, registry, storage } = await startIndex({ limits: { projectBytes } });
  const alice = await token();
  for (const file of [one, two]) await upload(alice, file).expect(200);
  const blobs = await blobsIn(storage);

  const { text } = await upload(alice, three).expect(413);

  expect(text).toContain(
    `demo holds ${projectBytes} bytes, and ${sizeOf(three)} more would pass its quota of ${projectBytes} bytes (limits.projectBytes)`,
  );
  expect(await blobsIn(storage)).toEqual(blobs);
  await upload(alice, two).expect(200);
  await upload(alice, wheel("1", "other")).expect(200);
  for (const version of ["1", "2"]) await registry.deleteRelease("demo", version);
  await upload(alice, three).expect(200);
});

test("a project that is over a lowered quota still takes the same file again", async () => {
  const storage = memoryAdapter();
  await open({ storage }).publish(one);
  const registry = open({ storage, limits: { projectBytes: 1 } });

  expect(await registry.publish(one)).toMatchObject({ created: false });
  await expect(registry.publish(wheel("1", "new"))).rejects.toMatchObject({ code: "too_large" });
  expect(await registry.getProject("new")).toBeUndefined();
});

test("uploads that race in two processes stay within it, and the losers leave nothing", async () => {
  const storage = memoryAdapter();
  const limits = { projectBytes: Math.round(3.5 * sizeOf(one)) };
  const processes = [open({ storage, limits }), open({ storage, limits })];

  const outcomes = await Promise.allSettled(
    Array.from({ length: 16 }, (_, at) => processes[at % 2].publish(wheel(String(at + 1)))),
  );

  const codes = outcomes.flatMap(({ reason }) => reason?.code ?? []);
  expect(codes).toEqual(Array(13).fill("too_large"));
  expect((await storage.getProject("demo")).files).toHaveLength(3);
  // Each has its wheel, its core metadata and its release's details.
  expect(await blobsIn(storage)).toHaveLength(9);
});

test("a promotion that does not fit as a whole brings nothing", async () => {
  const sdist = buildSdist({ name: "demo", version: "1" });
  const storage = memoryAdapter();
  const limits = { projectBytes: sizeOf(one, sdist, two) - 1 };
  const registry = open({ storage, limits, indexes: { dev: {} } });
  await registry.publish(two);
  for (const file of [one, sdist]) await registry.index("dev").publish(file);
  const blobs = await blobsIn(storage);

  await expect(registry.index("dev").promote("demo", "1", { to: "main" })).rejects.toMatchObject({
    status: 413,
    message: expect.stringContaining(`${sizeOf(one, sdist)} more`),
  });
  expect(await blobsIn(storage)).toEqual(blobs);
});

test("the quota costs an upload no query", async () => {
  const callsWith = async (limits) => {
    const { storage, calls } = countedAdapter();
    const registry = open({ storage, limits });
    for (const file of [one, two]) await registry.publish(file);
    return calls.map(({ method }) => method);
  };
  expect(await callsWith({ projectBytes: 10 ** 9 })).toEqual(await callsWith({}));
});
