import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pack } from "tar-stream";
import { expect } from "vitest";
import yazl from "yazl";
import { DEFAULT_ARCHIVE_LIMITS, readMetadataFile } from "../../lib/python/archive.js";

export const METADATA = "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n";
export const WHEEL = "demo-1.0-py3-none-any.whl";
export const SDIST = "demo-1.0.tar.gz";
export const WHEEL_PATH = "demo-1.0.dist-info/METADATA";
export const SDIST_PATH = "demo-1.0/PKG-INFO";

/** Random access to a buffer, which notes every stream that it opens. */
export function accessTo(content: Buffer) {
  const opened = [];
  const open = async (range = { start: 0, end: content.length - 1 }) => {
    const stream = Readable.from([content.subarray(range.start, range.end + 1)]);
    opened.push({ stream, length: range.end - range.start + 1 });
    return stream;
  };
  return { size: content.length, open, opened };
}

export function read(filename: string, content: Buffer, limits = {}) {
  return readMetadataFile(accessTo(content), filename, { ...DEFAULT_ARCHIVE_LIMITS, ...limits });
}

/** A zip from a writer that is not ours. Each entry is `[path, content, options?]`. */
export function zipOf(entries, endOptions?) {
  const zip = new yazl.ZipFile();
  for (const [path, content, options] of entries)
    zip.addBuffer(Buffer.from(content), path, options);
  zip.end(endOptions);
  return buffer(zip.outputStream);
}

/** An uncompressed tar from a writer that is not ours. Each entry is `[path, content, header?]`. */
export function tarOf(entries) {
  const tar = pack();
  for (const [name, content, header] of entries) tar.entry({ name, ...header }, content);
  tar.finalize();
  return buffer(tar);
}

/** One tar member in the oldest format, free to lie about its size. */
export function tarMember(name: string, type: string, content = "", size?: number | string) {
  const data = Buffer.from(content);
  const member = Buffer.alloc(512 + Math.ceil(data.length / 512) * 512);
  member.write(name);
  member.write((size ?? data.length).toString(8), 124, "latin1");
  member.write(`        ${type}`, 148);
  member.write(`${member.reduce((sum, byte) => sum + byte).toString(8)}\0`, 148);
  data.copy(member, 512);
  return member;
}

/** Matches a `PackagingError` with this code whose message holds these words. */
export function refusal(code: string, words = "") {
  return expect.objectContaining({
    name: "PackagingError",
    code,
    message: expect.stringContaining(words),
  });
}
