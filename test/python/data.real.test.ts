import { createHash } from "node:crypto";
import { createReadStream, statSync } from "node:fs";
import { expect, test } from "vitest";
import { DEFAULT_ARCHIVE_LIMITS, readMetadataFile } from "../../lib/python/archive.js";
import { createDigester } from "../../lib/python/digests.js";
import { parseFilename } from "../../lib/python/filename.js";
import { parseMetadata } from "../../lib/python/metadata.js";
import { isValidRequirement, isValidSpecifierSet } from "../../lib/python/requirements.js";
import { compareVersions, parseVersion } from "../../lib/python/version.js";
import { dataPath, readDataJson } from "../support/real/data.js";

const { valid, invalid } = readDataJson("versions.json");

/** The data holds raw header values. For an index, as for PyPI, these two mean "not given". */
const given = (value) => (value === "" || value === "UNKNOWN" ? null : value);

test("every valid version has its known normal form", () => {
  expect(valid.length).toBeGreaterThan(100);
  for (const { input, normalized, is_prerelease: isPrerelease } of valid) {
    expect(parseVersion(input), input).toMatchObject({ normalized, isPrerelease });
  }
});

test("every invalid version is refused", () => {
  expect(invalid.length).toBeGreaterThan(0);
  expect(invalid.filter(parseVersion)).toEqual([]);
});

test("every pair of versions is in its known order", () => {
  const ranked = valid.map(({ input, rank }) => ({ ...parseVersion(input), rank }));
  for (const a of ranked) {
    const wrong = ranked.filter(
      (b) =>
        Math.sign(compareVersions(a, b)) !== Math.sign(a.rank - b.rank) ||
        (a.canonical === b.canonical) !== (a.rank === b.rank),
    );
    expect(wrong, a.normalized).toEqual([]);
  }
});

test.each(readDataJson("dists", "expected.json"))("$filename gives its values", async (known) => {
  const file = dataPath("dists", known.filename);
  const content = { size: statSync(file).size, open: async (at) => createReadStream(file, at) };
  const name = parseFilename(known.filename);
  const { path, bytes } = await readMetadataFile(content, known.filename, DEFAULT_ARCHIVE_LIMITS);
  const metadata = parseMetadata(bytes);
  const digester = await createDigester();
  for await (const chunk of createReadStream(file, { highWaterMark: 500 })) digester.update(chunk);

  expect({ ...known, summary: given(known.summary), author: given(known.author) }).toMatchObject({
    ...digester.finish(),
    ...(known.filetype === "bdist_wheel" && { build_tag: name.buildTag, tags: name.tags }),
    filetype: name.packageType,
    normalized_name: name.project,
    name: metadata.name,
    version: metadata.version,
    metadata_version: metadata.metadataVersion,
    requires_python: metadata.requiresPython ?? null,
    summary: metadata.summary ?? null,
    author: metadata.author ?? null,
    requires_dist: metadata.requiresDist ?? [],
    metadata_path: path,
    metadata_sha256: createHash("sha256").update(bytes).digest("hex"),
  });
  expect(name.version.normalized).toBe(known.version);
  expect(known.requires_dist.filter(isValidRequirement)).toEqual(known.requires_dist);
  expect(isValidSpecifierSet(known.requires_python ?? "")).toBe(true);
});
