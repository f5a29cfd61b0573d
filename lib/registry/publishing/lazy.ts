// Only a registry with several indexes promotes, so this is loaded on first use.
export { promote } from "./promote.js";
