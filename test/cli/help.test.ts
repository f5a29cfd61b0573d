import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runInProcess } from "./support.js";

const read = (file) => readFileSync(new URL(`../../${file}`, import.meta.url), "utf8");

/** The help of a command and of all those under it, by name. */
async function helpOf(words: string[] = []): Promise<[string, string][]> {
  const { code, stdout, stderr } = await runInProcess([...words, "--help"]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  const listed = /^Commands:\n(.*?)(\n\n|\n$(?!\n|.))/ms.exec(stdout)?.[1] ?? "";
  const pages: [string, string][] = [[words.join(" "), stdout]];
  for (const name of listed.match(/(?<=^ {2})[a-z]+/gm) ?? []) {
    if (name !== "help") pages.push(...(await helpOf([...words, name])));
  }
  return pages;
}

test("every command has help, and the manual names every command and flag", async () => {
  const manual = read("docs/command.md");
  const pages = await helpOf();
  expect(pages.map(([name]) => name)).toContain("publisher remove");
  for (const [name, help] of pages) {
    expect(manual).toContain(`\`${name}`);
    for (const flag of help.match(/--[a-z-]+/g)) expect(manual).toContain(`\`${flag}`);
  }
});

test("--version prints the package's", async () => {
  const { version } = JSON.parse(read("package.json"));
  expect(await runInProcess(["--version"])).toEqual({
    code: 0,
    stdout: `${version}\n`,
    stderr: "",
  });
});
