import type { Adapter } from "../../storage/index.js";
import type { Deployment } from "../kernel/deployment.js";
import type { RecordKind, Stored } from "../kernel/record-kind.js";
import { UPSTREAM } from "./cache/store.js";

/** Says why a name is private although `main` has no row for it. */
export interface Claim {
  /** When it was first seen in a further source, such as a listed bucket. */
  readonly seenAt?: string;
  /** The indexes other than `main` that hold it or held it. */
  readonly indexes?: readonly string[];
}

/**
 * Claims are among the upstream's records, where the first release looks for them too. So a name
 * stays private to a process that knows nothing of its index.
 */
export const CLAIM = UPSTREAM as RecordKind<Claim>;

/** How the ids of claims begin. The name follows. */
export const CLAIM_PREFIX = "private/";

/** The claim on a name, if there is one. */
export function readClaim(adapter: Adapter, name: string): Promise<Stored<Claim> | undefined> {
  return CLAIM.get(adapter, CLAIM_PREFIX + name);
}

/** Whom a claim keeps its name private for. An index gives up its part by an overlay of the name. */
export function claimantsOf(
  deployment: Deployment,
  name: string,
  { seenAt, indexes = [] }: Claim = {},
): string[] {
  const holders = indexes.filter((index) => !deployment.indexes.get(index)?.overlays(name));
  return seenAt === undefined ? holders : [...holders, "a listed source"];
}
