import { execFile } from "node:child_process";
import { randomBytes, randomUUID } from "node:crypto";
import path from "node:path";
import { PassThrough, Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { promisify } from "node:util";
import { ListMultipartUploadsCommand, S3Client } from "@aws-sdk/client-s3";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { s3Blobs } from "../../../adapters/s3/index.js";
import { testBlobStore } from "../../../lib/testing/conformance/index.js";
import { sharedS3 } from "../../support/real/shared.js";
import { refuse, startFaultProxy } from "./fault-proxy.js";

const MEBIBYTE = 2 ** 20;
const s3 = await sharedS3();
const bucket = await s3.createBucket();

const unfinishedUploads = async () =>
  (await s3.client.send(new ListMultipartUploadsCommand({ Bucket: bucket }))).Uploads ?? [];

describe("conformance, given settings", () => {
  testBlobStore(test, () => {
    const options = { bucket, prefix: randomUUID(), client: s3.config };
    return [s3Blobs(options), s3Blobs(options)] as const;
  });
});

describe("conformance, given a client and presigning", () => {
  let proxy: Awaited<ReturnType<typeof startFaultProxy>>;
  testBlobStore(
    test,
    async ({ onEnd }) => {
      proxy = await startFaultProxy(s3.port);
      onEnd(proxy.close);
      const client = new S3Client({ ...s3.config, endpoint: proxy.endpoint });
      return s3Blobs({ bucket, prefix: randomUUID(), client, presign: true });
    },
    { causeOutage: () => (proxy.fault = (request) => request.socket.destroy()) },
  );
});

test("a prefix is a folder, however its slashes are written", async () => {
  const at = (prefix: string) => s3Blobs({ bucket, prefix, client: s3.config });
  await at("/team/").putBlob("a", Readable.from("ours"));
  await at("team-b").putBlob("b", Readable.from("theirs"));
  const keys = await Readable.from(at("team").listBlobs()).toArray();
  expect(keys.map(({ key }) => key)).toEqual(["a"]);
});

test("a missing bucket and wrong keys are outages", async () => {
  const credentials = { ...s3.config.credentials, secretAccessKey: "mistyped" };
  for (const [options, cause] of [
    [{ bucket: "no-such-bucket", client: s3.config }, "NoSuchBucket"],
    [{ bucket, client: { ...s3.config, credentials } }, "SignatureDoesNotMatch"],
  ] as const) {
    await expect(s3Blobs(options).ready!()).rejects.toThrow(cause);
    await expect(s3Blobs(options).openBlob("a")).rejects.toThrow(cause);
  }
});

test("a stream that breaks after some parts leaves no object and no parts", async () => {
  const blobs = s3Blobs({ bucket, client: s3.config });
  const content = new PassThrough();
  const putting = blobs.putBlob("broken", content);
  content.write(Buffer.alloc(11 * MEBIBYTE));
  await expect.poll(unfinishedUploads, { timeout: 30_000 }).toHaveLength(1);
  content.destroy(new Error("The sender hung up."));
  await expect(putting).rejects.toThrow("The sender hung up.");
  expect(await unfinishedUploads()).toEqual([]);
  expect(await blobs.openBlob("broken")).toBeUndefined();
});

test("a refused part ends the upload without waiting for the rest, and leaves no parts", async () => {
  const proxy = await startFaultProxy(s3.port);
  onTestFinished(proxy.close);
  proxy.fault = (request, response, forward) =>
    request.url!.includes("partNumber=2")
      ? request.resume().on("end", () => refuse(response, 403, "AccessDenied"))
      : forward();
  const blobs = s3Blobs({ bucket, client: { ...s3.config, endpoint: proxy.endpoint } });
  const endless = new PassThrough();
  endless.write(Buffer.alloc(11 * MEBIBYTE));
  await expect(blobs.putBlob("refused", endless)).rejects.toThrow("AccessDenied");
  expect(endless.destroyed).toBe(true);
  expect(await unfinishedUploads()).toEqual([]);
});

test("a range that spans two parts comes back exactly", async () => {
  const blobs = s3Blobs({ bucket, client: s3.config });
  const bytes = randomBytes(11 * MEBIBYTE);
  await blobs.putBlob("parts", Readable.from([bytes]), { size: bytes.length });
  const [start, end] = [5 * MEBIBYTE - 10, 5 * MEBIBYTE + 10];
  const part = await buffer((await blobs.openBlob("parts", { start, end }))!);
  expect(part).toEqual(bytes.subarray(start, end + 1));
});

test("closing leaves the host's client open", async () => {
  const client = new S3Client(s3.config);
  const destroy = vi.spyOn(client, "destroy");
  const blobs = s3Blobs({ bucket, client });
  await blobs.putBlob("kept", Readable.from("kept"));
  await blobs.close!();
  expect(destroy).not.toHaveBeenCalled();
  expect(await text((await s3Blobs({ bucket, client }).openBlob("kept"))!)).toBe("kept");
});

test("a blob far larger than the memory used goes in and out, set up by variables", async () => {
  const mebibytes = Number(process.env.LARGE_BLOB_MIB ?? 512);
  const script = path.join(import.meta.dirname, "large-round-trip.js");
  const run = promisify(execFile);
  const { stdout } = await run(process.execPath, [script, bucket, `${mebibytes}`], { env: s3.env });
  const { size, peakBytes } = JSON.parse(stdout);
  expect(size).toBe(mebibytes * MEBIBYTE);
  expect(peakBytes).toBeLessThan(250e6);
}, 900_000);
