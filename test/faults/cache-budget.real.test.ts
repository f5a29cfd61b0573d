import { get } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { PIP_ACCEPT, startIndex } from "../support/start-index.js";
import { sqliteStorage } from "../support/storages.js";

const BUDGET = 12 * 2 ** 20;

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

async function liveBytes() {
  collectGarbage();
  await sleep(200);
  collectGarbage();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

test("many small pages, pooled by Node when made, hold no more memory than the cache's budget", async () => {
  const index = await startIndex({ storage: sqliteStorage(), limits: { cacheBytes: BUDGET } });
  const names = Array.from({ length: 100 }, (_, number) => `project-${number}`);
  await Promise.all(names.map((name) => index.publish({ name, version: "1" })));
  const read = (name, headers) =>
    new Promise((done) =>
      get(`${index.url}/pypi/${name}/json`, { headers }, (response) =>
        response.resume().on("end", done),
      ),
    );
  const readAll = (host) =>
    Promise.all(
      names.map((name, at) =>
        read(name, { host, accept: PIP_ACCEPT, "accept-encoding": at % 2 ? "gzip" : "identity" }),
      ),
    );

  for (let round = 0; round < 10; round += 1) await readAll("warm.example");
  const before = await liveBytes();
  // Each origin has its own copy of a JSON document, so this is well over the budget.
  for (let round = 0; round < 80; round += 1) await readAll(`host-${round}.example`);
  const share = ((await liveBytes()) - before) / BUDGET;

  expect(share).toBeGreaterThan(0.5);
  expect(share).toBeLessThan(1.1);
});
