import fc from "fast-check";
import { expect, test } from "vitest";
import { readInstaller } from "../../../lib/registry/downloads/installer.js";
import { assertProperty } from "../../support/property.js";
import { PIP, POETRY, UV_IN_CI } from "./support.js";

test.each([
  [PIP, "pip", "26.2.1", false],
  [UV_IN_CI, "uv", "0.12.21", true],
  [POETRY, "poetry", "2.5.1", false],
  ["Wget/1.21.3", "wget", "1.21.3", false],
  ["Bazel/release 7.4.0", "bazel", null, false],
  ["node", "node", null, false],
  ["Mozilla/5.0 (X11; Linux x86_64) Firefox/140.0", "browser", null, false],
  ['pip/26.2.1 {"ci":true', "pip", "26.2.1", false],
  ['pip/26.2.1 {"user_data":"\\"ci\\":true","ci":null}', "pip", "26.2.1", false],
  [`pip/${"1".repeat(25)}`, "pip", null, false],
  ["", "other", null, false],
  ["<script>/1.0", "other", null, false],
  [`${"a".repeat(33)}/1.0`, "other", null, false],
  [`pip/1.0 ${" ".repeat(2048)}`, "other", null, false],
])("%.50s", (header, installer, installerVersion, ci) => {
  expect(readInstaller(header)).toEqual({ installer, installerVersion, ci });
});

const name = fc.stringMatching(/^[a-z][a-z0-9_.-]{0,31}$/).filter((text) => text !== "mozilla");
const version = fc.stringMatching(/^\d[a-z0-9.+!]{0,23}$/);

test("a name, a version and `ci` come back from among any other details", () => {
  const details = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 1 }), { maxKeys: 4 });
  const ci = fc.constantFrom(true, false, null, "true");
  assertProperty(
    fc.property(name, version, details, ci, (installer, installerVersion, details, ci) => {
      const header = `${installer}/${installerVersion} ${JSON.stringify({ ...details, ci })}`;
      fc.pre(header.length <= 2048);
      expect(readInstaller(header)).toEqual({ installer, installerVersion, ci: ci === true });
    }),
  );
});

test("any header gives short, plain words", () => {
  const junk = fc.string({ unit: "binary", maxLength: 80 });
  const damaged = fc
    .tuple(fc.constantFrom(PIP, UV_IN_CI, POETRY), fc.nat(30), fc.nat(200), junk)
    .map(([real, at, cut, text]) => real.slice(0, at) + text + real.slice(at + cut));
  assertProperty(
    fc.property(fc.oneof(junk, damaged), (header) => {
      const { installer, installerVersion, ci } = readInstaller(header);
      expect(installer).toMatch(/^[a-z][a-z0-9_.-]{0,31}$/);
      expect(installerVersion ?? "0").toMatch(/^\d[\w.+!-]{0,23}$/);
      expect(ci).toBeTypeOf("boolean");
    }),
    500,
  );
});
