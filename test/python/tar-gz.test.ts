import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { METADATA, read, refusal, SDIST, SDIST_PATH, tarMember, tarOf } from "./support.js";

const bytes = Buffer.from(METADATA);
const own = tarMember(SDIST_PATH, "0", METADATA);
const readTar = (...members) => read(SDIST, gzipSync(Buffer.concat(members)));
const paxOfSize = (size) => tarMember("pax", "x", `${`${size} comment=`.padEnd(size - 1, "c")}\n`);

test.each([
  ["a leading ./", "./demo-1.0/PKG-INFO"],
  ["a folder that is named otherwise", "Demo/PKG-INFO"],
  ["a ustar prefix", `${"d".repeat(120)}/PKG-INFO`],
  ["a PAX path", `${"é".repeat(200)}/PKG-INFO`],
])("PKG-INFO is found with %s", async (_, path) => {
  expect(await readTar(await tarOf([[path, METADATA]]))).toEqual({ path, bytes });
});

test("a GNU long name applies to the next entry alone", async () => {
  const path = `${"d".repeat(300)}/PKG-INFO`;
  const members = [tarMember("././@LongLink", "L", `${path}\0`), tarMember("d", "\0", METADATA)];
  expect(await readTar(...members, tarMember("d/a", "0"))).toEqual({ path, bytes });
});

test.each([
  ["a global header, as git writes", [tarMember("pax_global_header", "g", "13 comment=a\n")]],
  ["a folder that claims a size", [tarMember("demo-1.0/", "5", "", 4096)]],
  ["a size in a PAX header", [tarMember("p", "x", "10 size=3\n"), tarMember("a", "0", "abc", 0)]],
  ["a binary size", [tarMember("a", "0", "abc", `\x80${"\0".repeat(10)}\x03`)]],
  ["a PAX header of 1 MiB", [paxOfSize(2 ** 20)]],
])("PKG-INFO is found after %s", async (_, members) => {
  expect(await readTar(...members, own)).toEqual({ path: SDIST_PATH, bytes });
});

test("padding after the gzip stream is ignored", async () => {
  const padded = Buffer.concat([gzipSync(own), Buffer.alloc(200_000)]);
  expect(await read(SDIST, padded)).toEqual({ path: SDIST_PATH, bytes });
});

test.each([
  ["a link for PKG-INFO", [tarMember(SDIST_PATH, "2")], "not a regular file"],
  ["a cut tar in a whole gzip", [own, tarMember("a", "0", "abc", 9999)], "unexpected end"],
  ["a corrupt later header", [own, tarMember("a", "0").fill("b", 0, 1)], "corrupt"],
  ["a negative size", [own, tarMember("a", "0", "", -512)], "corrupt"],
  ["a PAX record of negative length", [tarMember("p", "x", "-5 a=b\n"), own], "PAX"],
  ["a PAX record of no length", [tarMember("p", "x", "0 a=b\n"), own], "PAX"],
  ["PKG-INFO after the end marker", [Buffer.alloc(1024), own], "no PKG-INFO"],
])("%s is refused", async (_, members, words) => {
  await expect(readTar(...members)).rejects.toEqual(refusal("invalid_archive", words));
});

test("a wrong gzip checksum is refused, however far past the end marker", async () => {
  const content = gzipSync(Buffer.concat([own, Buffer.alloc(2 ** 20)]));
  content[content.length - 8] ^= 1;
  await expect(read(SDIST, content)).rejects.toEqual(refusal("invalid_archive", "data check"));
});

test.each([
  ["a PAX header past 1 MiB", paxOfSize(2 ** 20 + 1), "extended tar headers"],
  ["a long name of 1 GiB", tarMember("l", "L", "", 2 ** 30), "extended tar headers"],
  ["a small file that holds 1 GiB", tarMember("a", "0", "", 2 ** 30), "100 times its own size"],
])("%s is refused from its header", async (_, member, words) => {
  await expect(readTar(own, member)).rejects.toEqual(refusal("too_large", words));
});

test("extended headers pass at 64 MiB in all, and not past it", async () => {
  const headers = Array(64).fill(gzipSync(paxOfSize(2 ** 20)));
  const readWith = (last) => read(SDIST, Buffer.concat([...headers, gzipSync(last)]));
  expect(await readWith(own)).toEqual({ path: SDIST_PATH, bytes });
  await expect(readWith(paxOfSize(20))).rejects.toEqual(refusal("too_large", "in all"));
});
