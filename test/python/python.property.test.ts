import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { PackagingError } from "../../lib/python/errors.js";
import { parseFilename } from "../../lib/python/filename.js";
import { parseMetadata } from "../../lib/python/metadata.js";
import { normalizeName } from "../../lib/python/names.js";
import { isValidRequirement, isValidSpecifierSet } from "../../lib/python/requirements.js";
import { compareVersions, parseVersion } from "../../lib/python/version.js";
import { buildSdist, buildWheel } from "../../lib/testing/distributions.js";
import { assertProperty } from "../support/property.js";
import { names, requirements, specifierSets, versions, withSlips } from "./arbitraries.js";
import { METADATA, read, SDIST, SDIST_PATH, tarOf, WHEEL, WHEEL_PATH, zipOf } from "./support.js";

const parsed = versions.map(parseVersion);
const anyText = fc.string({ unit: "binary" });

/** The result, or `undefined` for a proper refusal. Any other error fails the test. */
async function unlessRefused(action) {
  try {
    return await action();
  } catch (error) {
    if (!(error instanceof PackagingError)) throw error;
    expect(error.message).toMatch(/^[^\r\n]{1,2000}$/);
    return undefined;
  }
}

test("a version's normal and canonical forms read back as that version", () =>
  assertProperty(
    fc.property(parsed, (version) => {
      expect(parseVersion(version.normalized)).toEqual(version);
      expect(compareVersions(parseVersion(version.canonical), version)).toBe(0);
    }),
  ));

test("versions are in a total order, and equal exactly when their canonical forms are", () =>
  assertProperty(
    fc.property(fc.array(parsed, { maxLength: 8 }), (list) => {
      for (const [index, a] of list.sort(compareVersions).entries()) {
        for (const b of list.slice(index)) {
          const signs = [compareVersions(a, b), compareVersions(b, a)].map(Math.sign).join();
          expect(signs).toBe(a.canonical === b.canonical ? "0,0" : "-1,1");
        }
      }
    }),
  ));

test("an sdist's name reads back in any spelling, given its project", () =>
  assertProperty(
    fc.property(names, versions, (name, version) => {
      const project = normalizeName(name);
      const { canonical } = parseVersion(version);
      expect(parseFilename(`${name}-${version}.tar.gz`, name)).toMatchObject({
        project,
        version: parseVersion(version),
        identity: parseFilename(`${project}-${canonical}.tar.gz`, project).identity,
      });
    }),
  ));

test("any file name is refused or has a short printable identity", () => {
  const ending = fc.constantFrom(".zip", ".tar.gz", "-1-py2.py3-none-any.whl");
  const filenames = fc.tuple(names, versions, ending).map(([a, b, c]) => `${a}-${b}${c}`);
  return assertProperty(
    fc.asyncProperty(fc.oneof(withSlips(filenames), anyText), async (filename) => {
      const result = await unlessRefused(() => parseFilename(filename));
      if (!result) return;
      expect(result.identity).toMatch(/^[!-~]+$/);
      expect(result.identity.length).toBeLessThan(filename.length + 30);
    }),
  );
});

test("well-formed requirements and specifier sets pass, and not with a second line", () =>
  assertProperty(
    fc.property(requirements, specifierSets, (requirement, set) => {
      // A marker straight after a URL would be part of it.
      fc.pre(!requirement.includes("///a;"));
      expect([isValidRequirement(requirement), isValidSpecifierSet(set)]).toEqual([true, true]);
      expect(isValidRequirement(`${requirement} \nName: x`)).toBe(false);
      expect(isValidSpecifierSet(`${set}\nName: x`)).toBe(false);
    }),
  ));

test("any metadata is refused or has a name and a version on one line each", () => {
  const piece = fc.constantFrom(
    "Name:",
    "Version: 1",
    "License:",
    "\n",
    "\r",
    " ",
    "       |",
    "a",
  );
  const pieces = fc.array(fc.oneof(piece, piece, piece, anyText), { size: "medium" });
  return assertProperty(
    fc.asyncProperty(fc.constantFrom("", METADATA), pieces, async (start, rest) => {
      const result = await unlessRefused(() => parseMetadata(Buffer.from(start + rest.join(""))));
      if (result) expect(`${result.name}\n${result.version}`).toMatch(/^[^\r\n]+\n[^\r\n]+$/);
    }),
  );
});

test("what is built reads back", () => {
  const description = anyText.map((text) => `#${text.replaceAll("\r", "")}`);
  const spec = fc.record({ name: names, version: versions, description });
  return assertProperty(
    fc.asyncProperty(fc.constantFrom(buildWheel, buildSdist), spec, async (build, given) => {
      const { filename, content } = build(given);
      const { bytes } = await read(filename, content);
      expect(parseMetadata(bytes)).toEqual({ metadataVersion: "2.4", ...given });
    }),
    100,
  );
});

test("a damaged archive is refused or gives the metadata that was put in", async () => {
  const zip64 = { forceZip64Format: true };
  const mtime = new Date(2020, 0);
  const tar = await tarOf([[SDIST_PATH, METADATA, { mtime, pax: { comment: "a" } }]]);
  const archives = fc.constantFrom(
    [WHEEL, await zipOf([[WHEEL_PATH, METADATA, { mtime }]])],
    [WHEEL, await zipOf([[WHEEL_PATH, METADATA, { mtime, ...zip64 }]], zip64)],
    [SDIST, gzipSync(tar)],
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 });
  await assertProperty(
    fc.asyncProperty(archives, edits, fc.boolean(), async ([filename, whole], changes, deep) => {
      // Damage under the gzip layer is kept to the headers, since a tar has no checksum of content.
      const inner = deep && filename === SDIST;
      const damaged = inner ? gunzipSync(whole) : Buffer.from(whole);
      for (const [at, byte] of changes) damaged[at % (inner ? 1536 : damaged.length)] = byte;
      const result = await unlessRefused(() => read(filename, inner ? gzipSync(damaged) : damaged));
      if (result) expect(result.bytes.toString()).toBe(METADATA);
    }),
    400,
  );
});
