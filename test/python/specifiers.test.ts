import fc from "fast-check";
import { expect, test } from "vitest";
import { parseVersionRequirement } from "../../lib/python/specifiers.js";
import { parseVersion } from "../../lib/python/version.js";
import { propertyOptions } from "../support/property.js";
import { specifierSets, versions, withSlips } from "./arbitraries.js";

test.each([
  ["demo", "0.dev0 1!2.0+x", ""],
  ["demo==1.2", "1.2 1.2.0 1.2+cpu", "1.2.1 1.2rc1 1.2.post1"],
  ["demo==1.2+cpu", "1.2+cpu", "1.2 1.2+gpu"],
  ["demo==1.2.*", "1.2 1.2.9 1.2rc1", "1.20 1!1.2"],
  ["demo!=1.2.*", "1.3", "1.2.1"],
  ["demo>=1.2,<1.3", "1.2 1.2.5rc1", "1.2rc1 1.3rc1 1.3.dev0 1.3"],
  ["demo>1.2", "1.2.1 1.3.post1", "1.2 1.2.post1 1.2+cpu"],
  ["demo<=1.2", "1.2+cpu 1.2rc1", "1.2.post1"],
  ["demo~=1.2.3", "1.2.3 1.2.9", "1.2.2 1.3"],
  ["demo===1.0", "1.0", "1.0.0"],
])("%s takes in %s, and not %s", (text, inside, outside) => {
  const { includes } = parseVersionRequirement(text);
  const all = `${inside} ${outside}`.trim().split(" ");
  expect(all.filter((each) => includes(parseVersion(each))).join(" ")).toBe(inside);
});

test("any spelling has one normal form", () => {
  const { name, text } = parseVersionRequirement("\uFEFF My.Lib ( >= v1.2-RC1 , != 1.5.* )\r\n");
  expect([name, text]).toEqual(["my-lib", "my-lib>=1.2rc1,!=1.5.*"]);
});

test.each([
  ["", "must start with a project's name"],
  [">=1.0", "must start with a project's name"],
  ["demo 1.0", '"1.0" must start with =='],
  ["demo=1.0", '"=1.0" must start with =='],
  ["demo*", '"*" must start with =='],
  ["demo>=1,", '"" must start with =='],
  ["demo>=one", '">=one" does not end in a PEP 440 version'],
  ["demo>=1 <2", "does not end in a PEP 440 version"],
  ["demo>=1.*", "may have .* only with == or !="],
  ["demo<1+cpu", "may have a local version only"],
  ["demo~=1", "needs two numbers"],
  ["demo[extra]", "no extras, markers or URL"],
  ["demo==1; os_name=='nt'", "no extras, markers or URL"],
])("%j is refused: it %s", (text, cause) => {
  expect(parseVersionRequirement(text).fault).toContain(cause);
});

test("whatever is read reads the same again from its normal form", () => {
  const property = fc.property(withSlips(specifierSets), versions, (specifiers, text) => {
    const first = parseVersionRequirement(`demo${specifiers}`);
    if ("fault" in first) return;
    const again = parseVersionRequirement(first.text);
    expect(again.text).toBe(first.text);
    expect(again.includes(parseVersion(text))).toBe(first.includes(parseVersion(text)));
  });
  fc.assert(property, propertyOptions(300));
});
