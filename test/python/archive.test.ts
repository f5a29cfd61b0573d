import { randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { DEFAULT_ARCHIVE_LIMITS, readMetadataFile } from "../../lib/python/archive.js";
import { accessTo, METADATA, read, refusal, tarOf, zipOf } from "./support.js";
import { SDIST, SDIST_PATH, WHEEL, WHEEL_PATH } from "./support.js";

const tarGzOf = async (entries) => gzipSync(await tarOf(entries));

describe.each([
  [WHEEL, WHEEL_PATH, zipOf],
  ["demo-1.0.ZIP", SDIST_PATH, zipOf],
  [SDIST, SDIST_PATH, tarGzOf],
])("%s", (filename, path, archiveOf) => {
  const own = [path, METADATA];
  const expected = { path, bytes: Buffer.from(METADATA) };
  const readFrom = (content) => readMetadataFile(content, filename, DEFAULT_ARCHIVE_LIMITS);

  test("gives its own metadata, not a vendored package's", async () => {
    const before = [`demo/_vendor/${path}`, "vendored"];
    const after = ["demo-1.0/demo.egg-info/PKG-INFO", "stale"];
    expect(await read(filename, await archiveOf([before, own, after]))).toEqual(expected);
  });

  test("is refused with only vendored metadata", async () => {
    await expect(read(filename, await archiveOf([[`lib/${path}`, METADATA]]))).rejects.toEqual(
      refusal("invalid_archive", "The archive has no"),
    );
  });

  test.each([path, path.replace("1.0", "2.0")])("is refused with a second at %s", async (other) => {
    await expect(read(filename, await archiveOf([own, [other, METADATA]]))).rejects.toEqual(
      refusal("invalid_archive", "more than once"),
    );
  });

  test("is refused wherever it is cut", async () => {
    const whole = await archiveOf([own, ["demo-1.0/z", "z"]]);
    for (let length = 0; length < whole.length; length++) {
      await expect(read(filename, whole.subarray(0, length))).rejects.toEqual(
        refusal("invalid_archive", `"${filename}" is not a valid`),
      );
    }
  });

  test.each([Buffer.from("<html>Sign in</html>"), gzipSync("junk ".repeat(500))])(
    "is refused when it is junk (%#)",
    (junk) =>
      expect(read(filename, junk)).rejects.toEqual(refusal("invalid_archive", "not a valid")),
  );

  test.each([
    ["metadataBytes", METADATA.length],
    ["archiveEntries", 2],
    // A tar's headers count too: two of them, a block of metadata, and two blocks to end.
    ["expandedBytes", 10_240 + (filename === SDIST ? 5 * 512 : METADATA.length)],
  ])("passes at the %s limit and not past it", async (name, amount) => {
    const content = await archiveOf([own, ["demo-1.0/z", Buffer.alloc(10_240)]]);
    expect(await read(filename, content, { [name]: amount })).toEqual(expected);
    await expect(read(filename, content, { [name]: amount - 1 })).rejects.toEqual(
      refusal("too_large", `limit of ${amount - 1} `),
    );
  });

  test("passes on storage's errors, whichever read they hit", async () => {
    const content = await archiveOf([own, ["demo-1.0/z", randomBytes(600_000)]]);
    const outage = Object.assign(new Error("outage"), { code: "Z_BUF_ERROR" });
    const breakOff = async function* (stream) {
      yield (await stream.toArray())[0].subarray(0, 20);
      throw outage;
    };
    const failures = [() => Promise.reject(outage), (stream) => Readable.from(breakOff(stream))];
    for (const failing of filename === SDIST ? [1] : [1, 2]) {
      for (const fail of failures) {
        const { size, open, opened } = accessTo(content);
        const flaky = (range) => open(range).then((s) => (opened.length === failing ? fail(s) : s));
        await expect(readFrom({ size, open: flaky })).rejects.toBe(outage);
      }
    }
  });

  test("does not blame the archive when storage gives too few bytes", async () => {
    const content = await archiveOf([own]);
    const short = { ...accessTo(content.subarray(0, 50)), size: content.length };
    await expect(readFrom(short)).rejects.toMatchObject({
      name: "Error",
      message: expect.stringContaining("storage gave 50"),
    });
  });
});

test("a refusal closes the stream that it was reading", async () => {
  const start = gzipSync(randomBytes(100_000));
  const endless = new Readable({ read: () => setImmediate(() => endless.push(start)) });
  const content = { size: 2 ** 40, open: async () => endless };
  await expect(readMetadataFile(content, SDIST, DEFAULT_ARCHIVE_LIMITS)).rejects.toEqual(
    refusal("invalid_archive"),
  );
  await vi.waitFor(() => expect(endless.destroyed).toBe(true));
});

test("a file of another project is refused unread", async () => {
  const content = accessTo(Buffer.alloc(100));
  await expect(readMetadataFile(content, WHEEL, DEFAULT_ARCHIVE_LIMITS, "other")).rejects.toEqual(
    refusal("invalid_filename"),
  );
  expect(content.opened).toEqual([]);
});
