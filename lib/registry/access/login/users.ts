import { compareText } from "../../../python/version.js";
import type { UserInfo } from "../../../schemas/login.js";
import { changeAccount } from "../account-change.js";
import { ACCOUNT, type Account, accountId, findAccount } from "../accounts.js";
import type { Caller } from "../caller.js";
import { requireOperator, requireTokenScope } from "../permissions.js";
import { checkUsername, revokeTokensOf } from "../token-revocation.js";
import { adapterOf, type Deployment } from "../../kernel/deployment.js";
import { quote, RegistryError } from "../../kernel/errors.js";

/** The people who sign in. It needs the `login` option, and is for operators. */
export interface UserOperations {
  /** Lists all who have signed in or are disabled, by name. */
  list(): Promise<UserInfo[]>;
  /** Ends a user's sessions, revokes their tokens and keeps them out. Their roles stay. */
  disable(user: string): Promise<void>;
  /** Lets a disabled user sign in again. */
  enable(user: string): Promise<void>;
  /**
   * Parts a username from its account at the provider, and ends its sessions and tokens. The next
   * account to sign in with that name gets it, with its roles.
   */
  unlink(user: string): Promise<void>;
}

/** Binds the operations on people to a caller. */
export function userOperations(deployment: Deployment, caller: Caller): UserOperations {
  function requireAllowed(verb: string): void {
    requireOperator(caller, `${verb} users`);
    if (deployment.settings.login !== undefined) return;
    throw new RegistryError("unsupported", "Nobody signs in here: the option login is not set.");
  }

  /** Gives the name as the account spells it, which is how its tokens do. */
  async function prepare(verb: string, user: string): Promise<string> {
    requireAllowed(verb);
    requireTokenScope(caller);
    const id = accountId(checkUsername(user));
    const account = (await ACCOUNT.get(adapterOf(deployment), id))?.value;
    if (account || verb === "disable") return account?.username ?? user;
    throw new RegistryError("not_found", `Nobody has signed in as ${quote(user)}.`);
  }

  return {
    async list() {
      requireAllowed("list");
      const stored = await ACCOUNT.all(adapterOf(deployment));
      const users = stored.map(({ value }) => describe(value));
      return users.sort((a, b) => compareText(a.username, b.username));
    },
    async disable(user) {
      const name = await prepare("disable", user);
      await changeAccount(deployment, caller, name, "userDisabled", (account) =>
        account.disabled ? undefined : { ...account, disabled: true, sessions: [] },
      );
      await revokeTokensOf(deployment, caller, name);
    },
    async enable(user) {
      const name = await prepare("enable", user);
      // Disabling may have been cut short before it had revoked them all.
      const isDisabled = (await findAccount(deployment, name))?.disabled;
      if (isDisabled) await revokeTokensOf(deployment, caller, name);
      await changeAccount(deployment, caller, name, "userEnabled", ({ disabled, ...account }) =>
        disabled ? account : undefined,
      );
    },
    async unlink(user) {
      const name = await prepare("unlink", user);
      if (name === caller.actor && caller.token) {
        const message = "A token cannot unlink its own user, since that revokes it halfway.";
        throw new RegistryError("forbidden", message);
      }
      // First, so that no token of the old account is ever taken for one of the new.
      await revokeTokensOf(deployment, caller, name);
      await changeAccount(deployment, caller, name, "userUnlinked", ({ identity, disabled }) =>
        identity
          ? { username: name, groups: [], sessions: [], ...(disabled && { disabled }) }
          : undefined,
      );
      // The old account could make tokens until now.
      await revokeTokensOf(deployment, caller, name);
    },
  };
}

function describe({ username, groups, identity, signedInAt, disabled }: Account): UserInfo {
  return {
    username,
    groups: [...groups],
    issuer: identity?.issuer ?? null,
    subject: identity?.subject ?? null,
    signedInAt: signedInAt ?? null,
    disabled: disabled ?? false,
  };
}
