import type { Cache } from "../kernel/cache.js";
import type { Deployment } from "../kernel/deployment.js";
import type { Principal } from "../kernel/host.js";
import { findAccount, SESSION, userDisabled } from "./accounts.js";
import { type Caller, callerOf } from "./caller.js";
import { principalOf } from "./principals.js";
import { callerOfToken } from "./token-check.js";

/** The ways to find who is behind one request, with a cache that has caught up with the journal. */
export class Identify {
  constructor(
    private readonly deployment: Deployment,
    private readonly cache: Cache,
  ) {}

  /** It gives `undefined` for text that is no token of ours, and refuses one that does not work. */
  byToken(text: string): Promise<Caller | undefined> {
    return callerOfToken(this.deployment, this.cache, text);
  }

  /** The person behind a session's cookie, or `undefined` when they are not signed in. */
  async bySession(cookie: string): Promise<Caller | undefined> {
    const { deployment, cache } = this;
    const session = await SESSION.open(deployment.settings, cookie);
    if (session === undefined) return undefined;
    const account = await findAccount(deployment, session.user, cache);
    if (!account?.sessions.some(({ id }) => id === session.id)) return undefined;
    const standing = { user: session.user, operator: true, isVouchedFor: false };
    const principal = await principalOf(deployment, standing, account);
    return principal && { actor: principal.username, principal };
  }

  /** The user whom the host's `authenticate` named, unless an operator has disabled them. */
  async byHost(principal: Principal): Promise<Caller> {
    const caller = callerOf(this.deployment.settings, principal, "authenticate");
    const account = await findAccount(this.deployment, principal.username, this.cache);
    if (account?.disabled) throw userDisabled(principal.username);
    return caller;
  }
}
