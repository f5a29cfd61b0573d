import { types } from "node:util";
import { normalizeName } from "../../python/names.js";
import {
  type TokenInfo,
  type TokenRequest as TokenBody,
  tokenRequestSchema,
} from "../../schemas/manage.js";
import { timestamp } from "../../storage/index.js";
import { adapterOf, type Deployment, type Index, indexNamed } from "../kernel/deployment.js";
import { inputCheck, quote, RegistryError } from "../kernel/errors.js";
import { declareEvents, withDetails } from "../kernel/events.js";
import type { Feature, FeatureState } from "../kernel/feature.js";
import { MAIN } from "../kernel/index-storage.js";
import { findRecords, scanRecords } from "../kernel/many-records.js";
import type { Stored } from "../kernel/record-kind.js";
import { storedTime, type Time } from "../kernel/times.js";
import { type Decision, transact } from "../kernel/transaction.js";
import { type Caller, isOperator } from "./caller.js";
import { writeCaveat } from "./caveats.js";
import { requireCredentials, requireOperator, requireWriter } from "./permissions.js";
import type { TokenRecord } from "./token-record.js";
import { getToken, newToken, TOKEN, TOKEN_USE, tokenRecordKeys } from "./token-record.js";
import { requireIndexCoverage, requireProjectCoverage } from "./token-scope.js";
import { tokenUsesOf } from "./token-use.js";

/** Events about tokens. None holds the token itself. */
export const tokenEvents = declareEvents({
  tokenCreated: withDetails<{ id: string; user: string }>(),
  tokenRevoked: withDetails<{ id: string; user: string }>(),
  tokenDisclosed: withDetails<{ id: string; user: string; partner: string; url: string }>(),
});

/** What may be asked of a new API token. `user` defaults to the caller. */
export type TokenRequest = Omit<TokenBody, "expiresAt"> & { expiresAt?: Time | undefined };

/** A token that has just been made, with its secret text in `token`. */
export type CreatedToken = TokenInfo & { token: string };

/** API tokens. Users manage their own, and operators everyone's. */
export interface TokenOperations {
  /** Makes a token. Its text is returned this once and cannot be had again. */
  create(request?: TokenRequest): Promise<CreatedToken>;
  /** Lists tokens, oldest first. */
  list(filter?: { user?: string | undefined }): Promise<TokenInfo[]>;
  /** Kills a token at once, in every process, with all that were narrowed from it. */
  revoke(id: string): Promise<void>;
}

const checkRequest = inputCheck("token request", tokenRequestSchema);

/** It has no options, but the type of all the options is made from each `start`. */
const start: (deployment: Deployment, options: object) => FeatureState = tokenUsesOf;

/** API tokens. They belong to the deployment. */
export const tokens = {
  events: tokenEvents,
  recordKinds: [TOKEN, TOKEN_USE],
  start,
  operations: ({ deployment }: Index, caller: Caller): { readonly tokens: TokenOperations } => ({
    tokens: {
      create: (request = {}) => createToken(deployment, caller, request),
      list: (filter) => listTokens(deployment, caller, filter?.user),
      revoke: (id) => revokeToken(deployment, caller, id),
    },
  }),
} satisfies Feature;

async function createToken(
  deployment: Deployment,
  caller: Caller,
  input: TokenRequest,
): Promise<CreatedToken> {
  requireWriter(caller);
  requireProjectCoverage(caller);
  const request = checkRequest(
    types.isDate(input?.expiresAt)
      ? { ...input, expiresAt: storedTime("expiresAt", input.expiresAt) }
      : input,
  );
  const { user = caller.principal?.username, operator = false, readOnly = false } = request;
  if (user === undefined) throw new RegistryError("invalid_request", "A token needs a user.");
  if (user !== caller.principal?.username) requireOperator(caller, "make tokens for other users");
  if (operator) requireOperator(caller, "make an operator's token");
  if (caller.token?.caveats.some(({ kind }) => kind === "period")) {
    throw new RegistryError("forbidden", "A token that expires may not make tokens.");
  }
  if (!isOperator(caller)) requireNothingLost(deployment, caller);

  const indexes = request.indexes && [...new Set(request.indexes)];
  requireNoWider(caller, { indexes, operator });
  for (const name of indexes ?? []) indexNamed(deployment, name, "invalid_request");

  const projects = request.projects ? [...new Set(request.projects.map(normalizeName))] : null;
  const expiry = request.expiresAt === undefined ? null : secondsAhead(request.expiresAt);
  const caveats = [writeCaveat.user(user)];
  if (projects !== null) caveats.push(writeCaveat.projectNames(projects));
  // Without the caveat a token for `main` alone also works in a process of the first release.
  const isDefault = !indexes || (!operator && indexes.join() === MAIN);
  if (!isDefault) caveats.push(writeCaveat.indexes(indexes));
  if (expiry !== null) caveats.push(writeCaveat.expiry(expiry));
  const expiresAt = expiry === null ? null : timestamp(new Date(expiry * 1000));
  const description = request.description ?? "";
  const fields = {
    user,
    description,
    projects,
    ...(!isDefault && { indexes }),
    readOnly,
    operator,
    expiresAt,
  };
  const { token, record } = newToken(deployment.settings, fields, caveats);

  return transact(deployment, caller, `token ${record.id}`, async () => ({
    result: { ...describe(record, null), token },
    change: { putRecords: [TOKEN.record(record.id, record)] },
    events: [tokenEvents.tokenCreated(null, { id: record.id, user })],
  }));
}

async function listTokens(
  deployment: Deployment,
  caller: Caller,
  user?: string,
): Promise<TokenInfo[]> {
  requireCredentials(caller);
  const own = caller.principal?.username;
  if (user !== undefined && user !== own) requireOperator(caller, "list other users' tokens");
  const wanted = isOperator(caller) ? user : own;
  const adapter = adapterOf(deployment);
  // No index by user could be trusted: a process of the first release would not keep it up.
  const found = new Map<string, TokenRecord>();
  for await (const page of scanRecords(adapter, TOKEN)) {
    for (const { id, value: record } of page) {
      if (!record.minted && (wanted === undefined || record.user === wanted)) found.set(id, record);
    }
  }
  const uses = await findRecords(adapter, TOKEN_USE, found.keys());
  return Array.from(found, ([id, record]) => describe(record, uses.get(id)?.value.at ?? null)).sort(
    (a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt),
  );
}

async function revokeToken(deployment: Deployment, caller: Caller, id: string): Promise<void> {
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

/** A token makes and revokes only tokens that write nowhere else than it does. */
function requireNoWider(
  caller: Caller,
  { indexes, operator }: Pick<TokenRecord, "indexes" | "operator">,
): void {
  for (const name of indexes ?? [operator ? undefined : MAIN]) requireIndexCoverage(caller, name);
}

/** The decision that kills a token. */
export function revocationOf({ kind, id, revision, value }: Stored<TokenRecord>): Decision<void> {
  return {
    result: undefined,
    change: { expect: [{ kind, id, revision }], deleteRecords: tokenRecordKeys(id) },
    events: [tokenEvents.tokenRevoked(null, { id, user: value.user })],
  };
}

/** Without `resolveUser` a token carries a bare username, which `authorize` may treat more kindly. */
function requireNothingLost({ settings: { access } }: Deployment, { principal }: Caller): void {
  if (access?.authorize === undefined || access.resolveUser !== undefined || !principal) return;
  const isBare =
    Object.getPrototypeOf(principal) === Object.prototype &&
    Object.keys(principal).every((key) => key === "username" || key === "operator");
  if (isBare) return;
  throw new RegistryError(
    "forbidden",
    "A token could not carry all that access.authorize knows of this user. The host must set access.resolveUser first.",
  );
}

function secondsAhead(time: string): number {
  const seconds = Math.ceil(Date.parse(time) / 1000);
  if (!(seconds * 1000 < Date.UTC(10_000, 0))) {
    const message = `expiresAt must be a time such as 2030-01-31T12:00:00Z, not ${time}.`;
    throw new RegistryError("invalid_request", message);
  }
  if (seconds * 1000 > Date.now()) return seconds;
  throw new RegistryError("invalid_request", `expiresAt must be in the future, not ${time}.`);
}

function describe(record: TokenRecord, lastUsedAt: string | null): TokenInfo {
  const { id, user, description, readOnly, operator, createdAt, expiresAt } = record;
  const projects = record.projects && [...record.projects];
  const where = record.indexes && { indexes: [...record.indexes] };
  return {
    id,
    user,
    description,
    projects,
    ...where,
    readOnly,
    operator,
    createdAt,
    expiresAt,
    lastUsedAt,
  };
}
