import { describe, expect, test } from "vitest";
import { parseFilename } from "../../lib/python/filename.js";
import { refusal } from "./support.js";

describe("wheels", () => {
  test("all parts are read, and tag sets expanded", () => {
    expect(parseFilename("My.Lib-1!2.0+cpu-3b-py3.py2-none-win32.any.WHL")).toMatchObject({
      packageType: "bdist_wheel",
      project: "my-lib",
      version: { normalized: "1!2.0+cpu" },
      pythonVersion: "py3.py2",
      buildTag: "3b",
      tags: ["py2-none-any", "py2-none-win32", "py3-none-any", "py3-none-win32"],
    });
  });

  test("an underscore in the version stands for a dash", () => {
    expect(parseFilename("a-1.0_1-py3-none-any.whl").version.normalized).toBe("1.0.post1");
  });

  test("1,024 tags pass and 1,025 do not", () => {
    const set = (count) => Array.from({ length: count }, (_, index) => `t${index}`).join(".");
    expect(parseFilename(`a-1-${set(8)}-${set(8)}-${set(16)}.whl`).tags).toHaveLength(1024);
    expect(() => parseFilename(`a-1-${set(5)}-${set(5)}-${set(41)}.whl`)).toThrow(
      refusal("invalid_filename", "1025 tags; the limit is 1024"),
    );
  });
});

test.each([
  ["my_lib-1.0.tar.gz", undefined, "my-lib", "1.0"],
  ["My-Old-Lib-1.0.ZIP", undefined, "my-old-lib", "1.0"],
  ["lib-2-1.0.tar.gz", undefined, "lib-2", "1.0"],
  ["py-3to2-1.0-rc-1-post-2-dev-3.Tar.Gz", undefined, "py-3to2", "1.0rc1.post2.dev3"],
  ["lib-1!1.0+a-b-c-d-e-f-g-h-1.tar.gz", undefined, "lib", "1!1.0+a.b.c.d.e.f.g.h.1"],
  ["lib-2-1.tar.gz", undefined, "lib", "2.post1"],
  ["lib-2-1.tar.gz", "LIB", "lib", "2.post1"],
  ["lib-2-1.tar.gz", "Lib_2", "lib-2", "1"],
])("the sdist %s, for project %s, is %s %s", (filename, given, project, normalized) => {
  expect(parseFilename(filename, given)).toMatchObject({
    packageType: "sdist",
    project,
    version: { normalized },
    pythonVersion: "source",
    buildTag: null,
    tags: [],
  });
});

test("spellings of one file share an identity, and different files do not", () => {
  const files = [
    ["a_b-1.0-py2.py3-none-any.whl", "A.B-1.0.0-PY3.py2.py3-none-any.WHL"],
    ["a_b-1.0-1x-py2.py3-none-any.whl", "a__b-v1-01X-py2.py3-none-any.whl"],
    ["a_b-1.0-py3-none-any.whl"],
    ["a_b-1.0+x-py3-none-any.whl"],
    ["a_b-1.0.tar.gz", "A-b-1.TAR.GZ"],
    ["a_b-1.0.zip"],
    ["a-2-1.tar.gz", "a-2.post1.tar.gz"],
    ["a_2-1.0.tar.gz"],
  ];
  const identities = files.map((names) => new Set(names.map((n) => parseFilename(n).identity)));
  expect(identities.map((set) => set.size)).toEqual(files.map(() => 1));
  expect(new Set(identities.flatMap((set) => [...set])).size).toBe(files.length);
});

test.each([
  ["", "must end in"],
  ["a-1.0.egg", "must end in .whl, .tar.gz or .zip"],
  ["a-1.0.tar.bz2", "must end in"],
  ["../a-1.0.tar.gz", 'holds "/"'],
  ["a\\b-1.0.tar.gz", 'holds "\\\\"'],
  ["a-1.0.tar.gz\n", 'holds "\\n"'],
  ["a-1.0 (1).zip", 'holds " "'],
  ["\u212A-1.0.zip", 'holds "\u212A"'],
  ["a.tar.gz", "name-version.tar.gz"],
  ["-1.0.zip", "name-version.zip"],
  ["a-latest.zip", "PEP 440"],
  ["a-1.0-py3-none.whl", "must have the form"],
  ["a-b-c-1.0-py3-none-any.whl", "must have the form"],
  ["_a-1.0-py3-none-any.whl", "project name"],
  ["a-one-py3-none-any.whl", 'version "one"'],
  ["a-1.0-x1-py3-none-any.whl", 'build tag "x1"'],
  ["a-1.0-py3.-none-any.whl", "tag that is empty"],
])("%j is refused: %s", (filename, words) => {
  expect(() => parseFilename(filename)).toThrow(refusal("invalid_filename", words));
});

test.each(["lib_extra-1.0-py3-none-any.whl", "lib-extra-1.0.tar.gz"])(
  "%s is refused for a project whose name only starts it",
  (filename) => {
    expect(() => parseFilename(filename, "lib")).toThrow(
      refusal("invalid_filename", 'belongs to the project "lib-extra", not "lib"'),
    );
  },
);

test("a message does not repeat all of a long name", () => {
  expect(() => parseFilename("a".repeat(100_000))).toThrow(/^.{1,400}$/);
});
