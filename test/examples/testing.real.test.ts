import { chmod } from "node:fs/promises";
import path from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../cli/support.js";
import { COMMAND } from "../support/command.js";
import { TOOLS_BIN } from "../support/real/install.js";
import { runTool } from "../support/real/tools.js";
import { examplePath } from "./run-example.js";

test("the recipes for a flaky and a slow index hold with pip", async () => {
  const args = ["--test-reporter=tap", examplePath("testing/misbehaving.test.js")];

  const { output } = await runTool(process.execPath, args, { env: { PATH: TOOLS_BIN } });

  expect(output).toContain("# pass 2\n# fail 0\n");
});

test("the pytest fixture gives each test an index, for twine and pip", async () => {
  const { folder, write } = await scratch();
  const script = `#!/bin/sh\nexec "${process.execPath}" "${COMMAND}" "$@"\n`;
  await chmod(await write("express-pypi", script), 0o755);
  const env = { PATH: `${folder}:${TOOLS_BIN}`, PYTHONDONTWRITEBYTECODE: "1" };
  const args = ["-p", "no:cacheprovider", "--basetemp", path.join(folder, "tmp")];

  const { code, output } = await runTool("pytest", [...args, examplePath("pytest")], { env });

  expect(output).toContain("2 passed");
  expect(code).toBe(0);
});
