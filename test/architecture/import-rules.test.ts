import { cruise } from "dependency-cruiser";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import rules from "../../.dependency-cruiser.js";
import { scratchFolder } from "../support/storages.js";

/** Each breach of a rule in a tree of these files. */
async function violationsIn(files) {
  const baseDir = scratchFolder();
  for (const [file, code] of Object.entries(files)) {
    mkdirSync(dirname(join(baseDir, file)), { recursive: true });
    writeFileSync(join(baseDir, file), code);
  }
  const options = { ...rules.options, baseDir, validate: true, ruleSet: rules };
  const { output } = await cruise(Object.keys(files), options, { bustTheCache: true });
  return output.summary.violations;
}

const rulesBrokenBy = async (files) => [
  ...new Set((await violationsIn(files)).map(({ rule }) => rule.name)),
];

test.each([
  ["lib/python/a.ts", "../storage/index.js", true],
  ["lib/storage/a.ts", "../python/names.js", true],
  ["lib/registry/a.ts", "express", true],
  ["lib/registry/a.ts", "knex", true],
  ["lib/registry/upstream/a.ts", "undici", true],
  ["lib/registry/kernel/a.ts", "../../http/site.js", true],
  ["lib/registry/kernel/a.ts", "../access/caller.js", true],
  ["lib/registry/projects/a.ts", "../features.js", true],
  ["lib/registry/a.ts", "../../adapters/memory/index.js", true],
  ["lib/routers/a.ts", "../../adapters/memory/index.js", true],
  ["lib/routers/a.ts", "../registry/kernel/cache.js", true],
  ["adapters/knex/a.ts", "../../lib/registry/index.js", true],
  ["lib/new-room/a.ts", "node:fs", true],
  ["lib/registry/new-room/a.ts", "node:fs", true],
  ["lib/registry/catalog/a.ts", "../kernel/cache.js", false],
  ["lib/routers/a.ts", "../registry/index.js", false],
  ["lib/cli/a.ts", "../../adapters/knex/index.js", false],
  ["adapters/knex/a.ts", "../../lib/storage/index.js", false],
])("%s importing %s is refused: %s", async (file, specifier, expected) => {
  const target = specifier.startsWith(".") && {
    [join(file, "..", specifier).replace(/js$/, "ts")]: "",
  };
  const ways = {
    [file.replace(/\.ts$/, "-import.ts")]: `import "${specifier}";`,
    [file.replace(/\.ts$/, "-type.ts")]: `import type { A } from "${specifier}";`,
    [file.replace(/\.ts$/, "-export.ts")]: `export * from "${specifier}";`,
    [file.replace(/\.ts$/, "-dynamic.ts")]: `void import("${specifier}");`,
  };

  const refused = (await violationsIn({ ...ways, ...target })).map(({ from }) => from);

  expect(new Set(refused)).toEqual(new Set(expected ? Object.keys(ways) : []));
});

test("a circle is refused, even of types alone or of folders alone", async () => {
  const types = (from) => `import type { A } from "${from}.js";`;
  expect(
    await rulesBrokenBy({ "lib/http/a.ts": types("./b"), "lib/http/b.ts": types("./a") }),
  ).toEqual(["no-circle-of-files"]);
  expect(
    await rulesBrokenBy({
      "lib/routers/x/a.ts": types("../y/b"),
      "lib/routers/x/b.ts": "",
      "lib/routers/y/a.ts": types("../x/b"),
      "lib/routers/y/b.ts": "",
    }),
  ).toEqual(["no-circle-of-folders"]);
});
