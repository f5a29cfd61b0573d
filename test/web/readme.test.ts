import { expect, test } from "vitest";
import { startIndex } from "../support/start-index.js";
import { openPage } from "./read-page.js";

async function show(description, descriptionContentType = "text/markdown") {
  const index = await startIndex();
  await index.publish({ name: "demo", version: "1.0", description, descriptionContentType });
  return openPage(index, "/project/demo/", "description");
}

const attributesOf = (page, pattern) =>
  page.elements.filter(({ name }) => pattern.test(name)).map((e) => [e.name, { ...e.attribs }]);

test.each(["text/markdown", "Text/Markdown; charset=UTF-8; variant=GFM"])(
  "%s is rendered, with a BOM and CRLF too",
  async (type) => {
    const page = await show("\uFEFF# Title\r\n\r\n| a |\r\n|--:|\r\n| **b** |\r\n", type);
    expect([page.textsOf("h3"), page.textsOf("strong")]).toEqual([["Title"], ["b"]]);
    expect(attributesOf(page, /^td$/)).toEqual([["td", { align: "right" }]]);
  },
);

test.each(["text/x-rst", "text/plain", "text/html", ""])("%j is shown as text", async (type) => {
  const text = "# Title <b>bold</b> https://docs.example/";
  const page = await show(text, type);
  expect([page.textsOf("pre"), page.links]).toEqual([[text], []]);
});

test("only http(s) addresses are links, and images are their text", async () => {
  const page = await show(
    "[a](HTTPS://docs.example/?x=1&y=2) http://bare.example/ setup.py [b](docs/b.md) " +
      "[c](mailto:c@docs.example) [d](//docs.example) [e](javascript:alert(1)) " +
      "[![Build](https://img.example/b.svg)](https://ci.example/) " +
      "![](https://img.example/c.png) ![Logo](logo.png) end",
  );
  expect(page.textsOf("article")).toEqual([
    "a http://bare.example/ setup.py b c d e Build Image Logo end",
  ]);
  expect(page.links).toEqual([
    "https://docs.example/?x=1&y=2",
    "http://bare.example/",
    "https://ci.example/",
    "https://img.example/c.png",
  ]);
  for (const [, { rel }] of attributesOf(page, /^a$/)) expect(rel).toMatch(/nofollow noopener/);
});

test("headings fit under the page's, with ids of their own that its links reach", async () => {
  const page = await show(
    "## Files\n#### Files\n## Files 1\n# The `run()` API\n[go](#the-run-API)",
  );
  expect(attributesOf(page, /^h[13-6]$/)).toEqual([
    ["h3", { id: "readme-files" }],
    ["h4", { id: "readme-files-1" }],
    ["h3", { id: "readme-files-1-1" }],
    ["h3", { id: "readme-the-run-api" }],
  ]);
  expect(page.links).toEqual(["#readme-the-run-api"]);
});

test("of a description of megabytes, the start is shown, with a note", async () => {
  const page = await show(`# Start\n\n${"Some words of a paragraph. ".repeat(130_000)}END`);
  expect(page.textsOf("h3")).toEqual(["Start"]);
  expect(page.text).toContain("Only the first 200,000 characters are shown.");
  expect(page.text.length).toBeLessThan(201_000);
});

test.each([
  ["references", `[a]: https://docs.example/${"x".repeat(1900)}\n\n${"[a] ".repeat(40_000)}`],
  ["ragged tables", `${"|a".repeat(250)}\n${"|-".repeat(250)}\n${"a\n".repeat(250)}\n`.repeat(130)],
])("Markdown that swells through %s is shown as text", async (_, description) => {
  const page = await show(description);
  expect(page.text).toContain("too complex to render");
  expect(page.textsOf("pre")[0]).toContain(description.slice(0, 20));
});
