// A server needs none of these, so they are loaded on first use, as one chunk.
export { backup } from "./backup.js";
export { restore } from "./restore.js";
export { verify } from "./verify.js";
