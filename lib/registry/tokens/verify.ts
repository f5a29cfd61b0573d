import { type Adapter, type RecordKey, timestamp } from "../../storage/index.js";
import { type Caller, checkPrincipal, demoted, type Principal } from "../caller.js";
import { adapterOf, type Core } from "../core.js";
import { RegistryError } from "../errors.js";
import { newRecord } from "../transaction.js";
import { type Caveat, type CaveatContext, failedCaveat, parseCaveat } from "./caveats.js";
import {
  findIssued,
  type Grant,
  type Minting,
  parseToken,
  type TokenRecord,
} from "./token-record.js";

/** A token whose signature is right and whose caveats held when the request arrived. */
export interface VerifiedToken {
  readonly record: TokenRecord;
  readonly caveats: readonly Caveat[];
  /** The records that must still stand for the token to work. */
  readonly expectations: readonly (RecordKey & { readonly revision: string })[];
  readonly context: CaveatContext;
}

/** What is cached about a token: all that only a journal entry can change. */
interface KnownToken extends Omit<VerifiedToken, "context"> {
  useNotedAt: number;
}

const USE_NOTED_EVERY_SECONDS = 60;
const KNOWN_TOKEN_BYTES = 1500;

/**
 * The caller behind a token, or `undefined` if the text is no token of ours and so may be one of
 * the host's keys. A token of ours that does not work is refused. Refresh the cache first.
 */
export async function callerOfToken(core: Core, text: string): Promise<Caller | undefined> {
  if (core.adapter === undefined) return undefined;
  const known = await core.cache.get({
    key: `token ${text}`,
    stamp: core.freshness.generation("tokens"),
    load: () => lookUp(core, text),
    sizeOf: () => KNOWN_TOKEN_BYTES + 4 * text.length,
  });
  if (known === undefined) {
    // It may be somebody's password, which is not ours to keep.
    core.cache.forget(`token ${text}`);
    return undefined;
  }

  const { record, caveats, expectations } = known;
  const holder = record.minted
    ? { publisherId: record.minted.publisherId }
    : { userId: record.user };
  const context = { now: Date.now() / 1000, ...holder };
  const failed = failedCaveat(caveats, context);
  if (failed !== undefined) throw refusal(explain(failed, context.now));
  const token = { record, caveats, expectations, context };
  if (record.minted) return { token };
  const principal = await principalOf(core, record);
  if (principal === undefined) throw refusal("belongs to a user who is no longer known");
  if (context.now - known.useNotedAt >= USE_NOTED_EVERY_SECONDS) noteUse(core, known, context.now);
  return { principal, token };
}

/** Refuses a token that has been revoked since it was verified. */
export async function requireUnrevoked(adapter: Adapter, token: VerifiedToken): Promise<void> {
  for (const expectation of token.expectations) {
    if (!(await stillStands(adapter, expectation))) throw refusal("has just been revoked");
  }
}

/** Whether a record is still at the given revision. */
export async function stillStands(
  adapter: Adapter,
  { kind, id, revision }: RecordKey & { readonly revision: string },
): Promise<boolean> {
  return (await adapter.getRecord({ kind, id }))?.revision === revision;
}

async function lookUp(core: Core, text: string): Promise<KnownToken | undefined> {
  const macaroon = parseToken(core.settings, text);
  if (macaroon === undefined) return undefined;
  const stored = await findIssued(core.settings, adapterOf(core), macaroon);
  if (stored === undefined) throw refusal("is not known here, or has been revoked");
  const { kind, id, revision, value } = stored;
  if (core.settings.tokenSecret !== undefined && value.rootKey !== undefined) {
    throw refusal("was made without this index's tokenSecret");
  }
  const minted = value.minted && (await withStandingGrants(adapterOf(core), value.minted));
  const record = { ...value, minted };
  const caveats = macaroon.caveats.map((caveat) => parseCaveat(caveat.toString()));
  return { record, caveats, expectations: [{ kind, id, revision }], useNotedAt: 0 };
}

/** Each project's grant falls alone, so that one project's owner cannot spoil another's release. */
async function withStandingGrants(adapter: Adapter, minted: Minting): Promise<Minting> {
  const grants: Grant[] = [];
  for (const grant of minted.grants) {
    if (await stillStands(adapter, grant.publisher)) grants.push(grant);
  }
  if (grants.length === 0) throw refusal("belongs to a publisher that has been removed");
  return { ...minted, grants };
}

/** Who a user is now, for something that they set up earlier. A user who is gone is `undefined`. */
export async function principalOf(
  core: Core,
  { user, operator }: Pick<TokenRecord, "user" | "operator">,
): Promise<Principal | undefined> {
  const resolveUser = core.settings.access?.resolveUser;
  if (resolveUser === undefined) return { username: user, operator };
  const resolved = await resolveUser(user);
  if (!resolved) return undefined;
  checkPrincipal(resolved, "access.resolveUser");
  // An operator's everyday token is no operator's token, and neither is a former operator's.
  return resolved.operator && !operator ? demoted(resolved) : resolved;
}

/** Writes in the background, to a record of its own: a failure must not fail a request. */
function noteUse(core: Core, known: KnownToken, now: number): void {
  known.useNotedAt = now;
  const use = newRecord("token-use", known.record.id, { at: timestamp() });
  adapterOf(core)
    .commit({ expect: known.expectations, putRecords: [use] })
    .catch((err: unknown) => core.settings.logger.warn({ err }, "a token's use was not noted"));
}

function explain(failed: Caveat, now: number): string {
  if (failed.kind !== "period") return "carries a restriction that does not hold here";
  return now < failed.notBefore ? "is not valid yet" : "has expired";
}

function refusal(cause: string): RegistryError {
  return new RegistryError("unauthenticated", `This API token ${cause}. Use another one.`);
}
