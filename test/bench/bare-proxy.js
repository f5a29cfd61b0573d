// The least that a caching proxy must do the first time: fetch, point links at itself, check hashes,
// store durably and compress. It has no framework, database, rules or limits, and never reads its
// cache. Its argument is the folder to store in, and UPSTREAM is the origin to ask.
import { hash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { open, rename, writeFile } from "node:fs/promises";
import { createServer, get } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";

const folder = process.argv[2];
const upstream = process.env.UPSTREAM;
const directory = await open(folder);
const digests = new Map();
const ZLIB = { level: 1, chunkSize: 256 * 1024 };

async function fetchBytes(path) {
  const headers = { "accept-encoding": "gzip" };
  const [response] = await once(get(upstream + path, { headers }), "response");
  return { type: response.headers["content-type"], bytes: Buffer.concat(await response.toArray()) };
}

async function store(path, bytes) {
  const staged = join(folder, randomUUID());
  await writeFile(staged, bytes, { flush: true });
  await rename(staged, join(folder, hash("sha1", path)));
  await directory.sync();
}

async function rewrite(packed) {
  const page = JSON.parse(await promisify(gunzip)(packed, ZLIB));
  for (const file of page.files) {
    file.url = file.url.slice(upstream.length);
    digests.set(file.url, file.hashes.sha256);
    if (file["core-metadata"]) digests.set(`${file.url}.metadata`, file["core-metadata"].sha256);
  }
  return promisify(gzip)(JSON.stringify(page), ZLIB);
}

const server = createServer(async ({ url }, response) => {
  const { type, bytes } = await fetchBytes(url);
  const isPage = url.startsWith("/simple/");
  if (!isPage && hash("sha256", bytes) !== digests.get(url)) throw new Error(`${url} is wrong.`);
  const [body] = await Promise.all([isPage ? rewrite(bytes) : bytes, store(url, bytes)]);
  response.writeHead(200, { "content-type": type, ...(isPage && { "content-encoding": "gzip" }) });
  response.end(body);
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
