import { createHash } from "node:crypto";
import { createDigester } from "../../lib/python/digests.js";
import { upstreamFailed } from "./failures.js";
import type { RemoteFile } from "./page.js";

const OPENSSL_NAMES: Partial<Record<string, string>> = {
  blake2b: "blake2b512",
  blake2s: "blake2s256",
};

/** Passes bytes on, and throws unless they come to the given size and every hash on the page. */
export async function* verified(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  { filename, digests, size }: RemoteFile,
): AsyncGenerator<Buffer> {
  const mismatch = (what: string): Error =>
    upstreamFailed(`sent bytes for ${filename} that do not match the ${what} on its page`);
  const { blake2b_256: blake, ...native } = digests;
  const hashes = Object.entries(native).map(([name, hex]) => ({
    name,
    hex,
    hash: createHash(OPENSSL_NAMES[name] ?? name.replace("_", "-")),
  }));
  const digester = blake === undefined ? undefined : await createDigester();
  let received = 0;
  for await (const chunk of chunks) {
    received += chunk.length;
    if (size !== undefined && received > size) throw mismatch("size");
    for (const { hash } of hashes) hash.update(chunk);
    digester?.update(chunk);
    yield chunk;
  }
  for (const { name, hex, hash } of hashes) if (hash.digest("hex") !== hex) throw mismatch(name);
  if (digester?.finish().blake2b_256 !== blake) throw mismatch("blake2b_256");
  if (size !== undefined && received !== size) throw mismatch("size");
}
