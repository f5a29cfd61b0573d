import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { limitsSchema, optionsSchema } from "../../lib/schemas/options.js";
import { validator } from "../../lib/schemas/validate.js";

const root = resolve(import.meta.dirname, "../..");
const read = (path) => readFileSync(resolve(root, path), "utf8");
const filesIn = (folder, ending) =>
  readdirSync(join(root, folder), { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));

const pages = ["README.md", ...filesIn("docs", ".md")];
const blocksOf = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`(?:${language})\n(.*?)^\`\`\``, "gms"))].map(
    ([, code]) => code,
  );
const proseOf = (page) => read(page).replace(/^```.*?^```/gms, "");
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
const unindented = (code) => code.replace(/^ +/gm, "");

describe.each(pages)("%s", (page) => {
  test("quotes its code from the examples", () => {
    const examples = filesIn("examples", ".js").map((file) => unindented(read(file)));
    const strays = blocksOf(page, "js|ts|javascript|typescript").filter(
      (code) => !examples.some((example) => example.includes(unindented(code))),
    );
    expect(strays).toEqual([]);
  });

  test("links only to what exists", () => {
    const broken = [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(
      ([, path, anchor]) => {
        const target = path ? resolve(root, dirname(page), path) : resolve(root, page);
        return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
      },
    );
    expect(broken.map(([link]) => link)).toEqual([]);
  });
});

test("the README lists every page", () => {
  expect(pages.slice(1).filter((page) => !read("README.md").includes(`](${page})`))).toEqual([]);
});

test("every configuration in the docs is valid", () => {
  const isOption = (key) => key in optionsSchema.properties;
  const configurations = pages
    .flatMap((page) => blocksOf(page, "json"))
    .map((text) => Object.entries(JSON.parse(text)).filter(([key]) => isOption(key)))
    .filter((entries) => entries.length > 0);
  expect(configurations.length).toBeGreaterThan(1);
  const check = validator(optionsSchema);
  for (const entries of configurations)
    expect(check(Object.fromEntries(entries))).toMatchObject({ ok: true });
});

test("the docs name every option, and each limit with its default", () => {
  const everything = pages.map(read).join();
  const keysOf = ({ properties = {}, items }) =>
    items
      ? keysOf(items)
      : Object.entries(properties).flatMap(([key, schema]) => [key, ...keysOf(schema)]);
  expect(
    keysOf(optionsSchema).filter((key) => !new RegExp(`[\`."]${key}[\`."]`).test(everything)),
  ).toEqual([]);

  const units = { GiB: 2 ** 30, MiB: 2 ** 20, "": 1 };
  const stated = [...read("docs/options.md").matchAll(/^\| `limits\.(\w+)` +\| ([\d,]+) (\w*)/gm)];
  expect(
    Object.fromEntries(
      stated.map(([, name, number, unit]) => [name, number.replaceAll(",", "") * units[unit]]),
    ),
  ).toEqual(
    Object.fromEntries(
      Object.entries(limitsSchema.properties).map(([name, schema]) => [name, schema.default]),
    ),
  );
});
