import { expect, test } from "vitest";
import { isValidRequirement, isValidSpecifierSet } from "../../lib/python/requirements.js";

test.each(["", ">=3.9", " >= 2.7, != 3.0.*, <4 ", "~=3.10.0rc1", "==1!2+x", "===any-thing"])(
  "%j is a specifier set",
  (text) => expect(isValidSpecifierSet(text)).toBe(true),
);

test.each([">=3.6.*", ">=2.7 !=3.0.*", ",>=3.6,,", "~=3", "2.5", ">=3.6."])(
  "%j is an old specifier set",
  (text) => expect(isValidSpecifierSet(text)).toBe(true),
);

test.each([">=", "=>3", "=3", "^3.9", ">=three", "python3", ">=3 4", "<b>", '>=3" x="', ">=3;"])(
  "%j is no specifier set",
  (text) => expect(isValidSpecifierSet(text)).toBe(false),
);

test.each([
  "a",
  " A.b_c [ x , y-z ] >= 1 , < 2 ",
  "a[]()",
  "a (>=1,<2) ; extra == 'x'",
  'a;(os_name=="nt"or"x"not in sys.platform)and((python_version<"3"))',
  "a[x] @ git+https://example.com/a.git@v1;b#egg=a ; extra == 'x'",
  "a@file:///a.whl",
  // Old forms.
  "zope.interface (3.1)",
  "a (3.1,!=3.1.3)",
  "pytz (>dev)",
  "pytz>=2011k",
  "a>=1.4.*",
  "a>=1.0+cpu",
  "a (>=1<2)",
])("%j is a requirement", (text) => expect(isValidRequirement(text)).toBe(true));

test.each([
  "",
  ">=1",
  "a b",
  "a 1.0",
  "a-",
  "a,",
  "a=1",
  "a>=",
  "a[x",
  "a[x,]",
  "a[x y]",
  "a (>=1",
  "a @",
  "a @ https://example.com/a b",
  "a>=1 @ https://example.com/a",
  "https://example.com/a.whl",
  "a;",
  "a; colour == 'red'",
  "a; os_name == nt",
  "a; os_name == 'nt' and",
  "a; (os_name == 'nt'",
  "a; os_name == 'nt')",
  "a\nRequires-Dist: b",
])("%j is no requirement", (text) => expect(isValidRequirement(text)).toBe(false));

test("parentheses nest to any depth", () => {
  const nested = `a; ${"(".repeat(200_000)}extra == 'x'${")".repeat(200_000)}`;
  expect(isValidRequirement(nested)).toBe(true);
  expect(isValidRequirement(nested.slice(0, -1))).toBe(false);
});
