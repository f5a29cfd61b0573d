// An index that fails, and one that is slow. Run it with `node --test`. It needs pip on the PATH.
import { buildWheel, startTestIndex } from "express-pypi/testing";
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const wheel = buildWheel({ name: "demo", version: "1.0" });
const pip = (...args) =>
  promisify(execFile)("pip", ["install", "--dry-run", "--no-cache-dir", ...args]);

test("pip gets past a flaky index", async (t) => {
  let failuresLeft = 2;
  const index = await startTestIndex({
    middleware(request, response, next) {
      if (request.path === "/simple/demo/" && failuresLeft-- > 0) response.sendStatus(503);
      else next();
    },
  });
  t.after(index.close);
  await index.publish(wheel);

  await pip("-i", index.indexUrl, "demo");

  const tries = index.requests.filter(({ path }) => path === "/simple/demo/");
  const statuses = tries.map(({ status }) => status);
  assert.deepEqual(statuses, [503, 503, 200]);
});

test("pip gives up on an index whose files are slow", async (t) => {
  const index = await startTestIndex({
    async middleware(request, response, next) {
      if (request.path.startsWith("/packages/")) await sleep(60_000, null, { ref: false });
      next();
    },
  });
  t.after(index.close);
  await index.publish(wheel);

  const installing = pip("-i", index.indexUrl, "--timeout", "1", "--retries", "0", "demo");

  await assert.rejects(installing, /timeout|timed out/);
});
