import { describe, expect, test } from "vitest";
import { checkMetadataVersion, parseMetadata, splitProjectUrl } from "../../lib/python/metadata.js";
import { METADATA, refusal } from "./support.js";

const parse = (text) => parseMetadata(Buffer.from(text));
const basics = { metadataVersion: "2.1", name: "demo", version: "1.0" };

test.each(
  Object.entries({
    summary: "Summary",
    description: "Description",
    descriptionContentType: "Description-Content-Type",
    keywords: "Keywords",
    homePage: "Home-page",
    downloadUrl: "Download-URL",
    author: "Author",
    authorEmail: "Author-email",
    maintainer: "Maintainer",
    maintainerEmail: "Maintainer-email",
    license: "License",
    licenseExpression: "License-Expression",
    requiresPython: "Requires-Python",
  }),
)("%s is the first %s header", (field, header) => {
  const text = `${METADATA}${header}: Zoë: 你好\n${header}: second\n`;
  expect(parse(text)).toStrictEqual({ ...basics, [field]: "Zoë: 你好" });
});

test.each(
  Object.entries({
    classifiers: "Classifier",
    platforms: "Platform",
    supportedPlatforms: "Supported-Platform",
    projectUrls: "Project-URL",
    requiresDist: "Requires-Dist",
    providesDist: "Provides-Dist",
    obsoletesDist: "Obsoletes-Dist",
    requiresExternal: "Requires-External",
    providesExtra: "Provides-Extra",
    dynamic: "Dynamic",
    licenseFiles: "License-File",
    importNames: "Import-Name",
    importNamespaces: "Import-Namespace",
    requires: "Requires",
    provides: "Provides",
    obsoletes: "Obsoletes",
  }),
)("%s lists every %s header", (field, header) => {
  const text = `${header}: b\n${METADATA}${header}: a\n`;
  expect(parse(text)).toStrictEqual({ ...basics, [field]: ["b", "a"] });
});

test("empty, UNKNOWN and unknown fields are absent", () => {
  const rest = "Summary:\nAuthor: UNKNOWN\nPlatform: UNKNOWN\n__proto__: x\nNew: y\n\nUNKNOWN\n\n";
  expect(parse(METADATA + rest)).toStrictEqual(basics);
});

test("a summary keeps its trailing blank, as in an upload's form", () => {
  expect(parse(`${METADATA}Summary: A demo \r\n`).summary).toBe("A demo ");
});

describe("folded values", () => {
  test.each([
    ["eight spaces", "        "],
    ["a bar", "       |"],
    ["a tab", "\t"],
  ])("keep their lines and indentation behind %s", (_, margin) => {
    const text = "Title\n\n    code\nName: other";
    const folded = text.replaceAll("\n", `\n${margin}`);
    expect(parse(`License: ${folded}\nDescription: ${folded}\n${METADATA}`)).toStrictEqual({
      ...basics,
      license: text,
      description: text,
    });
  });

  test("keep a bar that belongs to the text", () => {
    const { description } = parse(`${METADATA}Description: Hi\n        |badge|\n`);
    expect(description).toBe("Hi\n|badge|");
  });

  test("become one line in other fields", () => {
    const text = `${METADATA}Requires-Dist: a;\n  extra == "b"\n`;
    expect(parse(text).requiresDist).toEqual(['a; extra == "b"']);
  });
});

test("the body is the description, untouched, and holds no headers", () => {
  const body = "  Indented\n\nRequires-Dist: other\n";
  expect(parse(`${METADATA}Description: old\n\n${body}`)).toStrictEqual({
    ...basics,
    description: body,
  });
});

test("a line that is no header starts the body, as it does for pip", () => {
  expect(parse(`${METADATA}Summary: one\nand two\nAuthor: x`)).toStrictEqual({
    ...basics,
    summary: "one",
    description: "and two\nAuthor: x",
  });
});

test.each([
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["CR", (text) => text.replaceAll("\n", "\r")],
  ["a BOM", (text) => `\uFEFF${text}`],
  ["leading blank lines", (text) => `\n \n${text}`],
  ["upper-case headers", (text) => text.replace(/^[\w-]+:/gm, (name) => name.toUpperCase())],
  ["no space after colons", (text) => text.replaceAll(": ", ":")],
  ["trailing spaces", (text) => text.replace("demo", "demo \t")],
])("a file with %s reads like a clean one", (_, alter) => {
  const clean = `${METADATA}License: a\n        b\n\nOne\nTwo\n`;
  expect(parse(alter(clean))).toStrictEqual({
    ...basics,
    license: "a\nb",
    description: "One\nTwo\n",
  });
});

test("bytes that are not UTF-8 spoil only their own character", () => {
  const bytes = Buffer.from(`${METADATA}Author: Zoë B\n`, "latin1");
  expect(parseMetadata(bytes)).toStrictEqual({ ...basics, author: "Zo\uFFFD B" });
});

test("a file that names no metadata version is 1.0", () => {
  expect(parse("Name: demo\nVersion: 1").metadataVersion).toBe("1.0");
});

test.each([
  ["", "no Name"],
  ["Name: demo\nVersion:\n", "no Version"],
  ["Name: demo\n\nVersion: 1\n", "no Version"],
  [METADATA.replace("2.1", "3.0"), '"3.0" is not supported'],
  [Buffer.from(METADATA, "utf16le"), "must be UTF-8"],
])("bad file %# is refused", (text, words) => {
  expect(() => parse(text)).toThrow(refusal("invalid_metadata", words));
});

test("metadata versions pass below 3", () => {
  for (const text of ["1.0", "1.2", "2.0", "2.5", "2.9", "2.10"]) checkMetadataVersion(text);
  for (const text of ["3", "3.0", "10.1", "", "two", "2.x"]) {
    expect(() => checkMetadataVersion(text)).toThrow(refusal("invalid_metadata", `"${text}"`));
  }
});

test("a project URL splits at its first comma", () => {
  expect(splitProjectUrl("Bug tracker ,  https://example.com/a,b")).toEqual({
    label: "Bug tracker",
    url: "https://example.com/a,b",
  });
  for (const entry of ["https://example.com", "Docs, ", ", https://example.com"]) {
    expect(splitProjectUrl(entry)).toBeUndefined();
  }
});
