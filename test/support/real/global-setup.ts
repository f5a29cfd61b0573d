import { installRealParts } from "./install.js";
import { hostSharedServers } from "./shared.js";

export async function setup() {
  installRealParts();
  return hostSharedServers();
}
