import { createHash } from "node:crypto";
import { buildWheel } from "../../lib/testing/distributions.js";
import { formFor } from "../support/start-index.js";

export const MiB = 1024 ** 2;
export const BOUNDARY = "5f3c9a1e7b2d4c68";
export const FORM_TYPE = `multipart/form-data; boundary=${BOUNDARY}`;
export const CLOSING = `--${BOUNDARY}--\r\n`;

/** Joins text and bytes. */
export const join = (...pieces) => Buffer.concat(pieces.flat().map((piece) => Buffer.from(piece)));

/** The boundary and headers that start a part. */
export function partHead(name, filename?) {
  const file = filename === undefined ? "" : `; filename="${filename}"`;
  return `--${BOUNDARY}\r\nContent-Disposition: form-data; name="${name}"${file}\r\n\r\n`;
}

/** The pieces of a part. They share the value, however many forms hold it. */
export const part = (name, value, filename?) => [partHead(name, filename), value, "\r\n"];

/** The pieces of the fields that twine would send with a file. */
export const fieldsOf = (file) =>
  Object.entries(formFor(file)).flatMap(([name, value]) => part(name, value));

/** The pieces of a whole upload form, with more parts ahead of the file. */
export const formOf = (file, more = []) => [
  ...fieldsOf(file),
  ...more,
  ...part("content", file.content, file.filename),
  CLOSING,
];

/** A wheel with about so many bytes, which differ from those of any other name or version. */
export function wheelOf(name, bytes = 0, more = {}) {
  const spec = { name, version: "1.0", ...more };
  const pattern = createHash("sha256").update(JSON.stringify(spec)).digest();
  return buildWheel({ ...spec, files: { "data.bin": Buffer.alloc(bytes, pattern) } });
}

/** A function that gives the same whole numbers below its argument in every run. */
export function seededRandom(seed) {
  let draws = 0;
  const next = () =>
    createHash("md5")
      .update(`${seed} ${(draws += 1)}`)
      .digest()
      .readUInt32LE();
  return (below) => next() % below;
}

/** Something to wait for, until it is opened. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { opened, open };
}

/** An upload form that stops just inside its file until a gate opens. */
export async function* pausedForm(file, { opened }, more = []) {
  yield* more;
  yield join(fieldsOf(file), partHead("content", file.filename), file.content.subarray(0, 200));
  await opened;
  yield* [file.content.subarray(200), "\r\n", CLOSING];
}

/** A body that has these pieces, and then neither goes on nor ends. */
export async function* unfinished(pieces) {
  yield* pieces;
  await gate().opened;
}

/** What the names and values of twine's fields add up to. */
export const fieldBytesOf = (file) => Object.entries(formFor(file)).flat().join("").length;
