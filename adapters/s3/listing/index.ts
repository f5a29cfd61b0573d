import type { Source } from "../../../lib/storage/index.js";
import { checkOptions, LISTING_RULES, type S3ListingOptions } from "../options.js";
import { Listing } from "./listing.js";

/** Serves the wheels and sdists that a bucket already holds, with no database and no writes. */
export function s3Listing(options: S3ListingOptions): Source {
  checkOptions("s3Listing", options, LISTING_RULES);
  return new Listing(options);
}
