import { crc32 } from "node:zlib";

/**
 * A zip64 of `{ path, content?, size? }`, quick to make with a million entries. Only the first has
 * content: the rest are lines of the directory, which claim a deflated `size`.
 */
export function zipOfEntries(entries) {
  const [{ path, content }] = entries;
  const header = Buffer.alloc(30);
  header.write("PK\x03\x04\x14");
  header.writeUInt16LE(path.length, 26);
  const first = Buffer.concat([header, Buffer.from(path), content]);

  const directory = Buffer.alloc(entries.reduce((sum, { path }) => sum + 46 + path.length, 0));
  let at = 0;
  for (const { path, content, size = 0 } of entries) {
    directory.write("PK\x01\x02\x14\0\x14", at);
    directory.writeUInt16LE(content ? 0 : 8, at + 10);
    directory.writeUInt32LE(content ? crc32(content) : 0, at + 16);
    directory.writeUInt32LE(content?.length ?? 0, at + 20);
    directory.writeUInt32LE(content?.length ?? size, at + 24);
    directory.writeUInt16LE(path.length, at + 28);
    at += 46 + directory.write(path, at + 46);
  }

  const end = Buffer.alloc(56 + 20 + 22);
  end.write("PK\x06\x06\x2c");
  [entries.length, entries.length, directory.length, first.length].forEach((value, index) =>
    end.writeBigUInt64LE(BigInt(value), 24 + 8 * index),
  );
  end.write("PK\x06\x07", 56);
  end.writeBigUInt64LE(BigInt(first.length + directory.length), 64);
  end.write("\x01\0\0\0PK\x05\x06", 72);
  return Buffer.concat([first, directory, end.fill(0xff, 84, 96)]);
}
