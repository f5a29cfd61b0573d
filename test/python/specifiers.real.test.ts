import { expect, test } from "vitest";
import { parseVersionRequirement } from "../../lib/python/specifiers.js";
import { parseVersion } from "../../lib/python/version.js";
import { runTool } from "../support/real/tools.js";

const product = (...lists) =>
  lists.reduce((all, list) => all.flatMap((a) => list.map((b) => a + b)));

test("specifiers are refused, and match, as in packaging", async () => {
  const releases = ["1", "1.0", "1.0.1", "1.1", "1!1.0"];
  const versions = product(releases, ["", "a1", "rc1"], ["", ".post1"], ["", ".dev1"], ["", "+x"]);
  const operands = [...versions, ...product(releases, [".*"])];
  const specifiers = product(["==", "!=", "<", "<=", ">", ">=", "~="], operands);
  const script = `
import json, sys
from packaging.specifiers import Specifier
from packaging.version import Version
specifiers, versions = json.load(sys.stdin)
versions = [Version(text) for text in versions]
def matches(text):
    try: specifier = Specifier(text)
    except ValueError: return None
    return [str(each) for each in versions if specifier.contains(each, prereleases=True)]
print(json.dumps({text: matches(text) for text in specifiers}))`;
  const run = await runTool("python", ["-c", script], {
    input: JSON.stringify([specifiers, versions]),
  });
  expect(run.code, run.stderr).toBe(0);

  const matches = (text) => {
    const read = parseVersionRequirement(`demo${text}`);
    return "fault" in read ? null : versions.filter((each) => read.includes(parseVersion(each)));
  };
  expect(Object.fromEntries(specifiers.map((text) => [text, matches(text)]))).toEqual(
    JSON.parse(run.stdout),
  );
});
