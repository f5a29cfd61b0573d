export { s3Blobs } from "./blobs.js";
export { s3Listing } from "./listing/index.js";
export type { S3BlobsOptions, S3ListingOptions } from "./options.js";
