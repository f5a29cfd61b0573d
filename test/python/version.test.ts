import { expect, test } from "vitest";
import { compareVersions, parseVersion } from "../../lib/python/version.js";

test.each([
  ["V3.020.0", "3.20.0", "3.20"],
  ["0!0.0", "0.0", "0"],
  ["02!4.0-Alpha_03", "2!4.0a3", "2!4a3"],
  ["4.0preview", "4.0rc0", "4rc0"],
  ["4.0.c.2", "4.0rc2", "4rc2"],
  ["4.0-7", "4.0.post7", "4.post7"],
  ["4.0_rev", "4.0.post0", "4.post0"],
  ["4.0beta-2-3-DEV", "4.0b2.post3.dev0", "4b2.post3.dev0"],
  ["4.0+CU-121_007.1e3.0", "4.0+cu.121.7.1e3.0", "4+cu.121.7.1e3.0"],
  [" 40.100\r\n", "40.100", "40.100"],
])("%j is %s, and canonically %s", (text, normalized, canonical) => {
  expect(parseVersion(text)).toMatchObject({ normalized, canonical });
});

test.each([
  "",
  "latest",
  "4.",
  "4..2",
  "4.0+",
  "4.0+x.",
  "4.0_2",
  "4.*",
  "4 rc1",
  "4+\u212A",
  "４",
])("%j is no version", (text) => expect(parseVersion(text)).toBeUndefined());

test.each([
  ["4", false, false],
  ["4.post1+dev", false, false],
  ["4rc1", true, false],
  ["4.post1.dev0", true, true],
])("%s: pre-release %s, development release %s", (text, isPrerelease, isDevRelease) => {
  expect(parseVersion(text)).toMatchObject({ isPrerelease, isDevRelease });
});

test("every pair of an ascending list compares in that order", () => {
  const ascending = `4.dev0 4.dev9 4.dev10 4a0.dev1 4a0 4a0.post0.dev0 4a0.post0 4a10 4b1 4rc1 4
    4+a 4+a.a 4+a.0 4+b 4+2 4+10 4.post0.dev0 4.post0 4.post1 4.0.1 4.9 4.10 2030.1
    18446744073709551616 18446744073709551617 1!0`.split(/\s+/);
  for (const [i, a] of ascending.entries()) {
    const signs = ascending.map((b) =>
      Math.sign(compareVersions(parseVersion(a), parseVersion(b))),
    );
    expect(signs, a).toEqual(ascending.map((_, j) => Math.sign(i - j)));
  }
});
