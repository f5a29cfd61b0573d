import fc from "fast-check";
import { expect, test } from "vitest";
import { isValidRequirement, isValidSpecifierSet } from "../../lib/python/requirements.js";
import { compareVersions, parseVersion } from "../../lib/python/version.js";
import { propertyOptions } from "../support/property.js";
import { runTool } from "../support/real/tools.js";
import { requirements, specifierSets, versions, withSlips } from "./arbitraries.js";

const sample = (texts) => fc.sample(withSlips(texts), propertyOptions(4000));

/** For each text, what the class from Python's `packaging` makes of it, or null if it refuses. */
async function askPackaging(module, type, texts, finish = "") {
  const script = `
import json, sys
from packaging.${module} import ${type}
def read(text):
    try: return ${type}(text)
    except ValueError: return None
results = [read(text) for text in json.load(sys.stdin.buffer)]
${finish}
print(json.dumps(results, default=str))`;
  const run = await runTool("python", ["-c", script], { input: JSON.stringify(texts) });
  expect(run.code, run.stderr).toBe(0);
  return JSON.parse(run.stdout);
}

test("versions are refused and normalised as by packaging", async () => {
  const texts = sample(versions);
  const theirs = await askPackaging("version", "Version", texts);
  const differs = (text, index) => (parseVersion(text)?.normalized ?? null) !== theirs[index];
  expect(texts.filter(differs)).toEqual([]);
});

test("versions sort as by packaging", async () => {
  const texts = fc.sample(versions, propertyOptions(4000));
  const ours = texts.map(parseVersion).sort(compareVersions);
  const theirs = await askPackaging("version", "Version", texts, "results.sort()");
  expect(ours.map(({ normalized }) => normalized)).toEqual(theirs);
});

test.each([
  ["requirements", "Requirement", requirements, isValidRequirement],
  ["specifiers", "SpecifierSet", specifierSets, isValidSpecifierSet],
])("all %s that packaging accepts pass", async (module, type, arbitrary, isValid) => {
  const texts = sample(arbitrary);
  const theirs = await askPackaging(module, type, texts);
  const accepted = texts.filter((_, index) => theirs[index] !== null);
  expect(accepted.length).toBeGreaterThan(texts.length / 20);
  expect(accepted.filter((text) => !isValid(text))).toEqual([]);
});

test("outside version specifiers, requirements are refused as by packaging", async () => {
  const texts = sample(requirements).filter((text) => !/^[^;]*[<>=(]/.test(text));
  const theirs = await askPackaging("requirements", "Requirement", texts);
  const refused = texts.filter((_, index) => theirs[index] === null);
  expect(refused.length).toBeGreaterThan(100);
  expect(refused.filter(isValidRequirement)).toEqual([]);
});
