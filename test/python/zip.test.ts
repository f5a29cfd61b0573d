import { randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { DEFAULT_ARCHIVE_LIMITS, readMetadataFile } from "../../lib/python/archive.js";
import { writeZip } from "../../lib/testing/archive-writers.js";
import { accessTo, METADATA, read, refusal, WHEEL, WHEEL_PATH, zipOf } from "./support.js";

const expected = { path: WHEEL_PATH, bytes: Buffer.from(METADATA) };
const readFrom = (content) => readMetadataFile(content, WHEEL, DEFAULT_ARCHIVE_LIMITS);
const directoryOf = (zip) => zip.indexOf("PK\x01\x02");

test.each(["My_Lib-1.0", "my.lib-1.0.0", "my-lib-1.0", "my_lib-1.0-1"])(
  "%s.dist-info is picked from beside another project's",
  async (folder) => {
    const path = `${folder}.dist-info/METADATA`;
    const zip = writeZip({ "my_lib_2-1.0.dist-info/METADATA": "other", [path]: METADATA });
    expect(await read("my_lib-1.0-py3-none-any.whl", zip)).toEqual({ ...expected, path });
  },
);

test("a renamed wheel is refused with what it holds", async () => {
  await expect(read(WHEEL, writeZip({ "other-1.0.dist-info/METADATA": "" }))).rejects.toEqual(
    refusal("invalid_archive", 'only "other-1.0.dist-info/METADATA"'),
  );
});

test.each([
  ["a wrong CRC", 16, 1, "CRC"],
  ["a size that hides what it inflates to", 24, 1000, "size"],
  ["bzip2 compression", 8, 12 << 16, "other than deflate"],
  ["encryption", 8, (8 << 16) | 1, "encrypted"],
  ["a huge compressed size", 20, 2 ** 31, "wrong size"],
  ["an offset past the end", 42, 2 ** 31, "past its own end"],
])("metadata with %s is refused", async (_, field, value, words) => {
  const zip = await zipOf([[WHEEL_PATH, METADATA.repeat(1000)]]);
  zip.writeUInt32LE(value, directoryOf(zip) + field);
  await expect(read(WHEEL, zip)).rejects.toEqual(refusal("invalid_archive", words));
});

test("a second METADATA cannot hide behind a low entry count", async () => {
  const zip = await zipOf([0, 1].map(() => [WHEEL_PATH, METADATA]));
  zip.writeUInt16LE(1, zip.length - 12);
  await expect(read(WHEEL, zip)).rejects.toEqual(refusal("invalid_archive", "more entries"));
});

test("a path that leaves the archive is refused, in a message of one line", async () => {
  await expect(read(WHEEL, writeZip({ [WHEEL_PATH]: METADATA, "../a\r\nb": "" }))).rejects.toEqual(
    refusal("invalid_archive", "../a??b"),
  );
});

test("4 MiB of metadata is the default limit", async () => {
  const wheelWith = (size) => zipOf([[WHEEL_PATH, Buffer.alloc(size)]]);
  expect((await read(WHEEL, await wheelWith(2 ** 22))).bytes.length).toBe(2 ** 22);
  await expect(read(WHEEL, await wheelWith(2 ** 22 + 1))).rejects.toEqual(refusal("too_large"));
});

test("a small wheel costs one request, and a large one two small ones", async () => {
  const small = accessTo(writeZip({ [WHEEL_PATH]: METADATA, data: randomBytes(200_000) }));
  const large = accessTo(writeZip({ [WHEEL_PATH]: METADATA, data: randomBytes(5_000_000) }));
  expect([await readFrom(small), await readFrom(large)]).toEqual([expected, expected]);
  expect(small.opened).toHaveLength(1);
  expect(large.opened.map(({ length }) => length)).toEqual([2 ** 18, 2 ** 18]);
});

test("20,000 entries cost a handful of requests, and other work runs meanwhile", async () => {
  const paths = Array.from({ length: 20_000 }, (_, index) => [
    `demo/${"m".repeat(60)}${index}`,
    "",
  ]);
  const content = accessTo(writeZip({ [WHEEL_PATH]: METADATA, ...Object.fromEntries(paths) }));
  let turns = 0;
  let next = setImmediate(function count() {
    turns++;
    next = setImmediate(count);
  });
  expect(await readFrom(content).finally(() => clearImmediate(next))).toEqual(expected);
  expect(content.opened.length).toBeLessThanOrEqual(5);
  expect(turns).toBeGreaterThan(20);
});

test("zip64 metadata is found 5 GiB into a file", async () => {
  const gap = 5 * 2 ** 30;
  const zip64 = { forceZip64Format: true };
  const zip = await zipOf([[WHEEL_PATH, METADATA, zip64]], zip64);
  const entryOffset = zip.indexOf("\x01\x00\x18\x00", directoryOf(zip)) + 20;
  for (const at of [entryOffset, zip.indexOf("PK\x06\x06") + 48, zip.indexOf("PK\x06\x07") + 8]) {
    zip.writeBigUInt64LE(zip.readBigUInt64LE(at) + BigInt(gap), at);
  }
  const open = async ({ start, end }) => {
    const rest = zip.subarray(Math.max(0, start - gap), end + 1 - gap);
    return Readable.from([Buffer.alloc(Math.max(0, gap - start)), rest]);
  };
  expect(await readFrom({ size: gap + zip.length, open })).toEqual(expected);
});

test("a million entries are refused from the directory's count", async () => {
  const zip = await zipOf([[WHEEL_PATH, METADATA]], { forceZip64Format: true });
  zip.writeBigUInt64LE(1_000_000n, zip.indexOf("PK\x06\x06") + 32);
  await expect(read(WHEEL, zip)).rejects.toEqual(refusal("too_large", "250000 entries"));
});
