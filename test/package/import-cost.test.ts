import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { CHECKOUT, run } from "./workshop.js";

// These bounds keep the import within twice the time of Express's. Before you raise one, try to load
// the new code on first use, and run `npm run bench -- import`.
const MOST_MODULES = 24;
const MOST_CHARACTERS = 800_000;
// Express has loaded these already.
const PACKAGES = ["etag", "raw-body"];

let scripts;
beforeAll(async () => {
  const program = join(import.meta.dirname, "what-import-loads.js");
  scripts = JSON.parse(await run(CHECKOUT, process.execPath, [program]));
});

const packageOf = (path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? [];

test("importing the package loads no package that Express does not", () => {
  expect(scripts.map(({ url }) => url)).toContainEqual(expect.stringMatching("dist/lib/index.js"));
  const packages = new Set(scripts.flatMap(({ url }) => packageOf(url)));
  const others = [...packages].filter((name) => !PACKAGES.includes(name));

  expect(others, "Was dist/ made by `npm run build`?").toEqual([]);
});

test("importing the package compiles few modules, and not much code", () => {
  expect(scripts.length, "Was dist/ made by `npm run build`?").toBeLessThanOrEqual(MOST_MODULES);
  expect(scripts.reduce((sum, { length }) => sum + length, 0)).toBeLessThan(MOST_CHARACTERS);
});

test("each package whose code is in those modules has its licence beside them", async () => {
  const sources = await Promise.all(scripts.map(({ url }) => readFile(new URL(url), "utf8")));
  const origins = sources.join("\n").match(/^\/\/ node_modules\/.*/gm) ?? [];
  const bundled = [...new Set(origins.flatMap(packageOf))];
  const licences = await readFile(join(CHECKOUT, "dist/lib/chunks/LICENSES.txt"), "utf8");

  expect(bundled).toContain("@sinclair/typebox");
  for (const name of bundled) expect(licences).toMatch(new RegExp(`^${name} \\d`, "m"));
});

test("importing the package loads the paths of the pages that write, and not the pages", async () => {
  const sources = await Promise.all(scripts.map(({ url }) => readFile(new URL(url), "utf8")));
  const origins = sources.join("\n").match(/^\/\/ lib\/routers\/web\/.*/gm);

  expect(origins).toContain("// lib/routers/web/form-routes.ts");
  expect(origins.filter((origin) => origin.includes("/forms"))).toEqual([]);
});

test("the entry points share their classes", async () => {
  const program = `
    import { RegistryError } from "express-pypi";
    import { startTestIndex } from "express-pypi/testing";
    const index = await startTestIndex();
    const error = await index.publish({ filename: "a-1-py3-none-any.whl", content: Buffer.from("?") })
      .catch((error) => error);
    await index.close();
    console.log(error.constructor.name, error instanceof RegistryError);`;

  const output = await run(CHECKOUT, process.execPath, ["--input-type=module", "-e", program]);

  expect(output).toBe("RegistryError true\n");
});
