import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { buildSdist, buildWheel } from "../../lib/testing/distributions.js";
import { TOOLS_BIN } from "../support/real/install.js";
import { runTool } from "../support/real/tools.js";

const distributions = [
  buildSdist({ name: "Made.Up", version: "1!2.0+x", dependencies: ["helper>=3"], summary: "Café" }),
  buildWheel({ name: "helper", version: "3.1", files: { "helper/extra.py": "answer = 42\n" } }),
];

async function folderOfDistributions() {
  const cwd = await mkdtemp(path.join(tmpdir(), "distributions-"));
  onTestFinished(() => rm(cwd, { recursive: true }));
  for (const { filename, content } of distributions) {
    await writeFile(path.join(cwd, filename), content);
  }
  return cwd;
}

test.each([
  ["pip", ["install"]],
  ["uv", ["pip", "install", "--python", path.join(TOOLS_BIN, "python")]],
])("%s installs a built sdist and the wheel it needs, with no index", async (tool, command) => {
  const cwd = await folderOfDistributions();
  const options = ["--no-index", "--find-links", ".", "--target", "site", "made-up"];
  const install = await runTool(tool, [...command, ...options], { cwd });
  expect(install.code, install.output).toBe(0);

  const script = "import made_up, helper.extra; print(made_up.__version__, helper.extra.answer)";
  const { output } = await runTool("python", ["-c", script], { cwd: path.join(cwd, "site") });
  expect(output.trim()).toBe("1!2.0+x 42");
});

test("twine finds both fit to upload", async () => {
  const cwd = await folderOfDistributions();
  const check = await runTool("twine", ["check", ...distributions.map((d) => d.filename)], { cwd });
  expect(check.code, check.output).toBe(0);
});
