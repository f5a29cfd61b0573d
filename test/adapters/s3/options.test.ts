import { expect, test } from "vitest";
import { s3Blobs, s3Listing } from "../../../adapters/s3/index.js";

test.each([
  [s3Blobs, undefined, '"bucket" must be the name of a bucket'],
  [s3Blobs, { bucket: "s3://files/python" }, "without s3://"],
  [s3Blobs, { bucket: "files", presign: "yes" }, '"presign" must be true or false'],
  [s3Blobs, { bucket: "files", client: "eu-west-1" }, '"client" must be'],
  [s3Blobs, { bucket: "files", endpoint: "x" }, 'no option "endpoint"'],
  [s3Listing, { bucket: "files", prefix: 1 }, '"prefix" must be'],
  [s3Listing, { bucket: "files", refreshSeconds: 0 }, '"refreshSeconds" must be'],
  [s3Listing, { bucket: "files", timeoutSeconds: Infinity }, '"timeoutSeconds" must be'],
  [s3Listing, { bucket: "files", cache: "folder" }, '"cache" must be'],
  [s3Listing, { bucket: "files", cache: { directory: "a", sidecars: true } }, '"cache" must be'],
])("a wrong option is named (case %#)", (factory, options, message) => {
  expect(() => factory(options as never)).toThrow(TypeError);
  expect(() => factory(options as never)).toThrow(message);
});

test("downloads are streamed unless presigning is asked for", () => {
  expect(s3Blobs({ bucket: "files" }).blobUrl).toBeUndefined();
});
