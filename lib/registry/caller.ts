import type { Minting } from "./tokens/token-record.js";
import type { VerifiedToken } from "./tokens/verify.js";

/** Who is calling. A host may add its own fields, by declaration merging in TypeScript. */
export interface Principal {
  readonly username: string;
  /** An operator may do everything. */
  readonly operator?: boolean;
}

/** A value, or a promise of it. */
export type Awaitable<Value> = Value | PromiseLike<Value>;

/** Asked whenever a token is used. No answer means that the user is gone, and the token with them. */
export type ResolveUser = (username: string) => Awaitable<Principal | null | undefined>;

/** On whose behalf a rule runs. */
export interface Caller {
  /** Absent for the host's own code, for anonymous callers and for trusted publishers. */
  readonly principal?: Principal;
  /** The token that they came with, which may narrow what they can do. */
  readonly token?: VerifiedToken;
  readonly isHost?: true;
}

/** The host's own code, which may do everything. */
export const HOST: Caller = { isHost: true };

/** Somebody who gave no credentials. */
export const ANONYMOUS: Caller = {};

/** Whether the caller may do everything that their token, if any, allows. */
export function isOperator({ isHost, principal }: Caller): boolean {
  return isHost === true || principal?.operator === true;
}

/** The same principal without an operator's powers. A copy would lose a class's getters and methods. */
export function demoted(principal: Principal): Principal {
  return new Proxy(
    { ...principal, operator: false },
    {
      getPrototypeOf: () => Reflect.getPrototypeOf(principal),
      get(_copy, key): unknown {
        const value: unknown = key === "operator" ? false : Reflect.get(principal, key);
        return typeof value === "function" ? value.bind(principal) : value;
      },
    },
  );
}

/** What the caller's token was minted for, when the caller is a trusted publisher's job. */
export function mintingOf({ token }: Caller): Minting | undefined {
  return token?.record.minted;
}

/** The caller's name in the journal: a username, a publisher's label, or null for the host. */
export function actorOf({ principal, token }: Caller): string | null {
  return principal?.username ?? token?.record.user ?? null;
}

/** Accepts what a host's hook or code gave as a principal, or says what is wrong with it. */
export function checkPrincipal(principal: Principal, origin: string): Principal {
  if (typeof principal?.username === "string" && principal.username !== "") return principal;
  throw new TypeError(`${origin} must give an object with a non-empty string as its username.`);
}
