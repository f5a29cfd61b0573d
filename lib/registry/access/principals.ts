import type { Deployment } from "../kernel/deployment.js";
import type { Principal } from "../kernel/host.js";
import { callerOf, isListedOperator, withFields } from "./caller.js";

/** Something that a user set up earlier, such as a token. */
export interface Standing {
  readonly user: string;
  /** Whether it was given an operator's powers. */
  readonly operator: boolean;
  /** Whether it keeps them when nothing says who the user is now. */
  readonly isVouchedFor: boolean;
}

/** Who a user is now, for something that they set up earlier. A user who is gone is `undefined`. */
export async function principalOf(
  { settings }: Deployment,
  { user, operator, isVouchedFor }: Standing,
): Promise<Principal | undefined> {
  const resolveUser = settings.access?.resolveUser;
  if (resolveUser === undefined) {
    const known = { username: user };
    return { ...known, operator: operator && (isVouchedFor || isListedOperator(settings, known)) };
  }
  const resolved = await resolveUser(user);
  if (!resolved) return undefined;
  const { principal } = callerOf(settings, resolved, "access.resolveUser");
  // An operator's everyday token is no operator's token, and neither is a former operator's.
  return principal.operator && !operator ? withFields(resolved, { operator: false }) : principal;
}
