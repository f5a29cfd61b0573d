import { createHash, randomUUID } from "node:crypto";
import { DeleteObjectCommand } from "@aws-sdk/client-s3";
import { onTestFinished } from "vitest";
import { s3Listing, type S3ListingOptions } from "../../../adapters/s3/index.js";
import type { S3Server } from "../../support/real/s3.js";
import { startFaultProxy } from "./fault-proxy.js";

export const sha256 = (bytes: Uint8Array) => createHash("sha256").update(bytes).digest("hex");

interface File {
  filename: string;
  content: string | Uint8Array;
}

/** A prefix for one test, and read-only listings of it that go through a fault proxy. */
export async function listedBucket(s3: S3Server, bucket: string, files: readonly File[] = []) {
  const prefix = randomUUID();
  const proxy = await startFaultProxy(s3.port);
  onTestFinished(proxy.close);
  const errors: string[] = [];
  const put = ({ filename, content }: File) =>
    s3.putObject(bucket, `${prefix}/${filename}`, content);
  await Promise.all(files.map(put));
  return {
    proxy,
    errors,
    put,
    remove: ({ filename }: File) =>
      s3.client.send(new DeleteObjectCommand({ Bucket: bucket, Key: `${prefix}/${filename}` })),
    /** The requests so far for a file's bytes. */
    readsOf: ({ filename }: File) =>
      proxy.requests.filter(({ url }) => url.includes(`/${filename}?`)),
    list(options: Partial<S3ListingOptions> = {}, identity = s3.readOnlyConfig) {
      const listing = s3Listing({
        bucket,
        prefix,
        client: { ...identity, endpoint: proxy.endpoint, maxAttempts: 1 },
        onError: (error) => errors.push(error.message),
        ...options,
      });
      onTestFinished(() => listing.close!());
      return listing;
    },
  };
}
