import { upstreamSource } from "../adapters/upstream/index.js";
import { createCore } from "./registry/core.js";
import { type RegistryOptions, resolveSettings } from "./registry/options.js";
import { type Registry, registryOf } from "./registry/registry.js";
import { attachUpstream } from "./registry/upstream/attach.js";

/** Creates an index over some storage. It opens nothing yet, and a wrong option throws at once. */
export function createRegistry(options: RegistryOptions): Registry {
  return registryOf(attachUpstream(createCore(resolveSettings(options)), upstreamSource));
}
