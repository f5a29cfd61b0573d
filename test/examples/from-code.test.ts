import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { examplePath } from "./run-example.js";

test("code publishes and yanks as a person, and the journal names them", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [examplePath("from-code.js")]);

  expect(stdout).toBe("ada published acme-app\nada yanked acme-app\n");
});
