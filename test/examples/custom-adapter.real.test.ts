import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { memoryAdapter } from "../../adapters/memory/index.js";
import { testAdapter } from "../../lib/testing/conformance/index.js";

test("the example adapter passes the whole kit under node:test", async () => {
  const names = [];
  testAdapter((name) => names.push(name), memoryAdapter);
  const file = new URL("../../examples/custom-adapter/sqlite-adapter.test.js", import.meta.url);

  const { stdout } = await promisify(execFile)(process.execPath, [
    "--test-reporter=tap",
    fileURLToPath(file),
  ]).catch((error) => error);

  expect(stdout).not.toContain("not ok");
  expect(stdout).toContain(`# pass ${names.length}\n`);
}, 90_000);
