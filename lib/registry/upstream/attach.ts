import type { UpstreamOptions } from "../../schemas/upstream-options.js";
import type { Adapter } from "../../storage/index.js";
import type { Core } from "../core.js";
import { optionError } from "../options.js";
import { guard, guardSource } from "../outages.js";
import type { UpstreamGate } from "./gate.js";
import { ListedNames } from "./listed-names.js";
import { withPolicy } from "./policy.js";

/** Makes the source that talks to the upstream. The registry may not import adapters itself. */
export type ConnectUpstream = (
  options: UpstreamOptions & {
    cache: Adapter;
    spoolDir: string | undefined;
    isPrivate: (name: string) => Promise<boolean>;
    onFailure: (error: unknown) => void;
  },
) => UpstreamGate;

/** The core with the upstream that its settings name, if any, behind its policy. */
export function attachUpstream(core: Core, connect: ConnectUpstream): Core {
  const { upstream: options, logger, spoolDir } = core.settings;
  const { adapter } = core;
  if (options === undefined) return core;
  if (adapter === undefined) {
    throw optionError("upstream needs storage that it can cache in; put this one in sources");
  }
  const listed = new ListedNames(adapter, core.sources, logger);
  const upstream = connect({
    ...options,
    cache: adapter,
    spoolDir,
    isPrivate: (name) => listed.includes(name),
    onFailure: (err) => logger.warn({ err }, "the upstream cache could not be brought up to date"),
  });
  return {
    ...core,
    sources: listed.sources,
    upstream: guardGate(withPolicy(upstream, options, listed)),
  };
}

function guardGate(gate: UpstreamGate): UpstreamGate {
  return {
    ...guardSource(gate),
    hasServed: (name) => guard(() => gate.hasServed(name)),
    getDocument: (name, version) => guard(() => gate.getDocument(name, version)),
    measureBlob: (key) => guard(() => gate.measureBlob(key)),
    evict: (options) => guard(() => gate.evict(options)),
  };
}
