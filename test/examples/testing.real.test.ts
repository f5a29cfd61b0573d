import { mkdtemp, rm, writeFile } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { expect, test } from "vitest";
import { COMMAND } from "../support/command.js";
import { TOOLS_BIN } from "../support/real/install.js";
import { runTool } from "../support/real/tools.js";
import { examplePath } from "./run-example.js";

// The two run side by side, as each spends most of its time waiting.
test.concurrent("the recipes for a flaky and a slow index hold with pip", async () => {
  const args = ["--test-reporter=tap", examplePath("testing/misbehaving.test.js")];

  const { output } = await runTool(process.execPath, args, { env: { PATH: TOOLS_BIN } });

  expect(output).toContain("# pass 2\n# fail 0\n");
});

test.concurrent("the pytest fixture gives each test an index, for twine and pip", async (t) => {
  const folder = await mkdtemp(path.join(os.tmpdir(), "express-pypi-pytest-"));
  t.onTestFinished(() => rm(folder, { recursive: true }));
  const script = `#!/bin/sh\nexec "${process.execPath}" "${COMMAND}" "$@"\n`;
  await writeFile(path.join(folder, "express-pypi"), script, { mode: 0o755 });
  const env = { PATH: `${folder}:${TOOLS_BIN}`, PYTHONDONTWRITEBYTECODE: "1" };
  const args = ["-p", "no:cacheprovider", "--basetemp", path.join(folder, "tmp")];

  const { code, output } = await runTool("pytest", [...args, examplePath("pytest")], { env });

  expect(output).toContain("2 passed");
  expect(code).toBe(0);
});
