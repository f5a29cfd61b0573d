import { usernameSchema } from "../../schemas/parts.js";
import { adapterOf, type Deployment } from "../kernel/deployment.js";
import { inputCheck, quote, RegistryError } from "../kernel/errors.js";
import { scanRecords } from "../kernel/many-records.js";
import { type Stored, unchanged } from "../kernel/record-kind.js";
import { type Decision, transact } from "../kernel/transaction.js";
import { endSessionsOf } from "./account-change.js";
import { type Caller, isOperator } from "./caller.js";
import { requireCredentials, requireOperator, requireWriter } from "./permissions.js";
import { getToken, TOKEN, tokenEvents, type TokenRecord, tokenRecordKeys } from "./token-record.js";
import { requireNoWider, requireProjectCoverage } from "./token-scope.js";

const BATCH_SIZE = 100;

/** Checks a username that a caller gave. */
export const checkUsername = inputCheck("user", usernameSchema);

/** Revokes one of the caller's tokens, or for an operator anybody's. */
export async function revokeToken(
  deployment: Deployment,
  caller: Caller,
  id: string,
): Promise<void> {
  requireWriter(caller);
  requireProjectCoverage(caller);
  await transact(deployment, caller, `token ${id}`, async (adapter) => {
    const stored = await getToken(adapter, id);
    const isOwn = !stored?.value.minted && stored?.value.user === caller.principal?.username;
    if (!stored || !(isOwn || isOperator(caller))) {
      // The id is left out unless it is short, in case somebody gave the token itself.
      const named = id.length <= 36 ? ` ${quote(id)}` : "";
      throw new RegistryError("not_found", `No token has the id${named}. List the tokens for ids.`);
    }
    requireNoWider(caller, stored.value);
    return revocationOf(stored);
  });
}

/** Revokes the token that the caller came with, however little else it may do. */
export async function revokeOwnToken(deployment: Deployment, caller: Caller): Promise<void> {
  if (caller.token === undefined) {
    requireCredentials(caller);
    const message = "This request came with no API token, so there is none to revoke.";
    throw new RegistryError("not_found", message);
  }
  await revokeEach(deployment, caller, [caller.token.record.id]);
}

/** Ends all that a user holds, their sessions included: a stolen one could make new tokens. */
export async function revokeAll(
  deployment: Deployment,
  caller: Caller,
  user: string,
): Promise<{ revoked: number }> {
  requireWriter(caller);
  requireProjectCoverage(caller);
  if (user !== caller.principal?.username) requireOperator(caller, "revoke other users' tokens");
  checkUsername(user);
  for (const record of await tokensOf(deployment, user)) requireNoWider(caller, record);
  await endSessionsOf(deployment, caller, user);
  return { revoked: await revokeTokensOf(deployment, caller, user) };
}

/** Revokes every token of a user, and gives their number. */
export async function revokeTokensOf(
  deployment: Deployment,
  caller: Caller,
  user: string,
): Promise<number> {
  const own = caller.token?.record.id;
  // A stolen token may be making others meanwhile, so this looks again until it finds none.
  for (let revoked = 0; ;) {
    const records = await tokensOf(deployment, user);
    for (const record of records) requireNoWider(caller, record);
    const ids = records.map(({ id }) => id);
    // The caller's own goes last, since every commit needs it to stand.
    const others = ids.filter((id) => id !== own);
    if (others.length === 0) return revoked + (await revokeEach(deployment, caller, ids));
    revoked += await revokeEach(deployment, caller, others);
  }
}

/** The tokens of a user, or of all users. */
export async function tokensOf(deployment: Deployment, user?: string): Promise<TokenRecord[]> {
  // No index by user could be trusted: a process of the first release would not keep it up.
  const found: TokenRecord[] = [];
  for await (const page of scanRecords(adapterOf(deployment), TOKEN)) {
    for (const { value: record } of page) {
      if (!record.minted && (user === undefined || record.user === user)) found.push(record);
    }
  }
  return found;
}

/** The decision that kills some tokens. */
export function revocationOf(...tokens: Stored<TokenRecord>[]): Decision<void> {
  return {
    result: undefined,
    change: {
      expect: tokens.map(unchanged),
      deleteRecords: tokens.flatMap(({ id }) => tokenRecordKeys(id)),
    },
    events: tokens.map(({ id, value }) => tokenEvents.tokenRevoked(null, { id, user: value.user })),
  };
}

async function revokeEach(
  deployment: Deployment,
  caller: Caller,
  ids: readonly string[],
): Promise<number> {
  let revoked = 0;
  for (let start = 0; start < ids.length; start += BATCH_SIZE) {
    const batch = ids.slice(start, start + BATCH_SIZE);
    revoked += await transact(deployment, caller, `token ${batch[0]}`, async (adapter) => {
      const read = await Promise.all(batch.map((id) => TOKEN.get(adapter, id)));
      const standing = read.filter((stored) => stored !== undefined);
      return { ...(standing.length > 0 && revocationOf(...standing)), result: standing.length };
    });
  }
  return revoked;
}
