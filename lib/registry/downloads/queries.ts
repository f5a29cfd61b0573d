// What few processes ever run. It is loaded on first use, as one chunk.
export { audit } from "./audit.js";
export { listCached } from "./cached-files.js";
export { expire } from "./expiry.js";
export { listDownloads } from "./listing.js";
