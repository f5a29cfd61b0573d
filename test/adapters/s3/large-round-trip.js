// Stores as many mebibytes as asked, reads them back, and prints the size and the peak memory.
import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { s3Blobs } from "express-pypi/adapters/s3";

const [bucket, mebibytes] = process.argv.slice(2);
const blobs = s3Blobs({ bucket, prefix: "large" });

function* chunks() {
  for (let count = 0; count < mebibytes * 16; count++) yield Buffer.alloc(2 ** 16, count);
}
await blobs.putBlob("blob", Readable.from(chunks(), { objectMode: false }));

let size = 0;
for await (const chunk of await blobs.openBlob("blob")) size += chunk.length;
await blobs.deleteBlob("blob");
// Not `resourceUsage().maxRSS`, which Linux starts at the size of the parent process.
const [, kibibytes] = /VmHWM:\s+(\d+)/.exec(readFileSync("/proc/self/status", "utf8"));
console.log(JSON.stringify({ size, peakBytes: kibibytes * 1024 }));
