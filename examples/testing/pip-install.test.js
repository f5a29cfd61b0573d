// Run it with `node --test`. It needs pip on the PATH.
import { buildWheel, startTestIndex } from "express-pypi/testing";
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";

const run = promisify(execFile);
const target = mkdtempSync(join(tmpdir(), "site-packages-"));
after(() => rmSync(target, { recursive: true }));

test("pip installs a made-up package and its dependency", async (t) => {
  const index = await startTestIndex();
  t.after(index.close);
  await index.publish(buildWheel({ name: "lib", version: "2.0" }));
  await index.publish(buildWheel({ name: "app", version: "1.0", dependencies: ["lib>=2"] }));

  const { stdout } = await run("pip", ["install", "-i", index.indexUrl, "-t", target, "app"]);
  assert.match(stdout, /Successfully installed app-1.0 lib-2.0/);
});
