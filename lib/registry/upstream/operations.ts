import { Type } from "@sinclair/typebox";
import { requireOperator, requireTokenScope } from "../access.js";
import type { Caller } from "../caller.js";
import type { Core } from "../core.js";
import { RegistryError } from "../errors.js";
import { inputCheck } from "../input.js";
import type { EvictionOptions, EvictionReport } from "./gate.js";

/** What can be done to the cache of upstream files. */
export interface UpstreamOperations {
  /** Lists cached upstream files by age or total size, and with `apply` removes them. */
  evictUpstream(options: EvictionOptions): Promise<EvictionReport>;
}

const checkEviction = inputCheck(
  "eviction request",
  Type.Object(
    {
      olderThanDays: Type.Optional(Type.Number({ minimum: 0 })),
      maxBytes: Type.Optional(Type.Integer({ minimum: 0 })),
      apply: Type.Optional(Type.Boolean()),
    },
    { additionalProperties: false },
  ),
);

/** Binds the upstream operations to a caller. */
export function upstreamOperations(core: Core, caller: Caller): UpstreamOperations {
  return {
    async evictUpstream(options) {
      requireOperator(caller, "evict upstream files");
      requireTokenScope(caller);
      if (core.upstream) return core.upstream.evict(checkEviction(options));
      throw new RegistryError(
        "unsupported",
        "This index has no upstream: give upstream.url or --upstream.",
      );
    },
  };
}
