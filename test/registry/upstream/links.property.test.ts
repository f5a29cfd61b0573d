import fc from "fast-check";
import { expect, test } from "vitest";
import { bareUrl, urlResolver } from "../../../lib/registry/upstream/remote/links.js";
import { assertProperty } from "../../support/property.js";

const page = new URL("https://index.example/simple/demo/");
const ROOTS = [
  "https://index.example/",
  "https://files.example/",
  "HTTP://Files.example:80/",
  "../",
  "ftp://a/",
  "",
];
const PIECES = [
  "a",
  "Z",
  "1",
  "_",
  "-",
  "+",
  "/",
  ".",
  "..",
  "%2e",
  "\\",
  " ",
  "\n",
  "é",
  "#",
  "?",
  "@",
];
const href = fc
  .tuple(fc.constantFrom(...ROOTS), fc.array(fc.constantFrom(...PIECES), { maxLength: 5 }))
  .map(([root, pieces]) => root + pieces.join(""));

test("a link resolves as the URL parser has it, whichever links came before", () => {
  assertProperty(
    fc.property(fc.array(href, { minLength: 10 }), (hrefs) => {
      const parsed = hrefs.map((each) => URL.parse(each, page.href) ?? undefined);

      expect(hrefs.map(urlResolver(page))).toEqual(
        parsed.map((url) => url && { url: bareUrl(url), fragment: url.hash }),
      );
    }),
  );
});
