// Most processes never prune, so this is loaded on first use.
export { prune } from "./prune.js";
export { retain } from "./retain.js";
