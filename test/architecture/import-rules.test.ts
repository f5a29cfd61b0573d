import { ESLint } from "eslint";
import tseslint from "typescript-eslint";
import { expect, test } from "vitest";

const eslint = new ESLint({ overrideConfig: tseslint.configs.disableTypeChecked });

async function isRefused(filePath, code) {
  const [{ messages }] = await eslint.lintText(code, { filePath });
  return messages.some(({ ruleId }) => ruleId === "architecture/imports");
}

test.each([
  ["lib/python/a.ts", "../storage/index.js", true],
  ["lib/storage/a.ts", "../python/names.js", true],
  ["lib/registry/a.ts", "express", true],
  ["lib/registry/a.ts", "knex", true],
  ["lib/registry/deep/a.ts", "../../http/site.js", true],
  ["lib/registry/a.ts", "../../adapters/memory/index.js", true],
  ["lib/routers/a.ts", "../../adapters/memory/index.js", true],
  ["adapters/knex/a.ts", "../../lib/registry/core.js", true],
  ["lib/new-room/a.ts", "node:fs", true],
  ["lib/routers/a.ts", "../registry/core.js", false],
  ["lib/cli/a.ts", "../../adapters/knex/index.js", false],
  ["adapters/knex/a.ts", "../../lib/storage/index.js", false],
])("%s importing %s is refused: %s", async (file, specifier, expected) => {
  for (const code of [
    `import "${specifier}";`,
    `export * from "${specifier}";`,
    `void import("${specifier}");`,
  ]) {
    expect(await isRefused(file, code)).toBe(expected);
  }
});
