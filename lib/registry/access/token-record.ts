import { createHmac, randomBytes, randomUUID } from "node:crypto";
import type { TokenInfo } from "../../schemas/manage.js";
import type { Publisher } from "../../schemas/publisher.js";
import { type Adapter, type RecordKey, timestamp } from "../../storage/index.js";
import { declareEvents, withDetails } from "../kernel/events.js";
import { RecordKind, type Revision, type Stored } from "../kernel/record-kind.js";
import type { Settings } from "../kernel/settings.js";
import type { Macaroon } from "./macaroon.js";
import { isSignedBy, mintMacaroon, parseMacaroon, serializeMacaroon } from "./macaroon.js";

/** The value of a `token` record, whose id is the macaroon's identifier. */
export interface TokenRecord {
  readonly id: string;
  /** For a minted token, a label for its job, which names no user. */
  readonly user: string;
  readonly description: string;
  /** What its caveats say, repeated here for lists. Null means every project of the user's. */
  readonly projects: readonly string[] | null;
  /** Where it may write. Absent means `main`, or every index for an operator. */
  readonly indexes?: readonly string[];
  readonly readOnly: boolean;
  readonly uploadOnly?: true;
  readonly operator: boolean;
  readonly createdAt: string;
  readonly expiresAt: string | null;
  /** In base64. Absent when it is derived from `tokenSecret`. */
  readonly rootKey?: string;
  readonly minted?: Minting;
}

/** What a token from Trusted Publishing was minted for. */
export interface Minting {
  readonly publisherId: string;
  readonly job: Pick<Publisher, "kind" | "issuer" | "repository" | "workflow" | "environment">;
  readonly grants: readonly Grant[];
}

/** A project that a minted token may publish to, while this revision of a publisher stands. */
export interface Grant {
  /** Absent means `main`. */
  readonly index?: string;
  readonly project: string;
  readonly projectId: string;
  readonly publisher: Revision;
}

/** Events about tokens. None holds the token itself. */
export const tokenEvents = declareEvents({
  tokenCreated: withDetails<{ id: string; user: string }>(),
  tokenRevoked: withDetails<{ id: string; user: string }>(),
  tokenDisclosed: withDetails<{ id: string; user: string; partner: string; url: string }>(),
});

/** A token that is found to be unknown is not cached, so making one outdates nothing. */
export const TOKEN = new RecordKind<TokenRecord>("token", {
  backup: "shared",
  cache: { topic: "tokens", outdatedBy: ["tokenRevoked", "tokenDisclosed"] },
});

/** When a token was last used. */
export const TOKEN_USE = new RecordKind<{ at: string }>("token-use", {
  backup: "bookkeeping",
  cache: "never",
});

const TOKEN_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** Makes a token, and the record that must be committed for it to work. */
export function newToken(
  { serviceName, tokenSecret }: Settings,
  fields: Omit<TokenRecord, "id" | "createdAt" | "rootKey">,
  caveats: readonly string[],
): { token: string; record: TokenRecord } {
  const id = randomUUID();
  const rootKey = tokenSecret === undefined ? randomBytes(32) : deriveKey(tokenSecret, id);
  const stored = tokenSecret === undefined ? { rootKey: rootKey.toString("base64") } : {};
  const macaroon = mintMacaroon(rootKey, { location: serviceName, identifier: id, caveats });
  return {
    token: `${serviceName}-${serializeMacaroon(macaroon)}`,
    record: { id, ...fields, createdAt: timestamp(), ...stored },
  };
}

/** The macaroon in a token with one of our prefixes, or `undefined` for any other text. */
export function parseToken({ serviceNames }: Settings, text: string): Macaroon | undefined {
  const name = serviceNames.find((prefix) => text.startsWith(`${prefix}-`));
  return name === undefined ? undefined : parseMacaroon(text.slice(name.length + 1));
}

/** Reads a token's record by its id. */
export async function getToken(
  adapter: Adapter,
  id: string,
): Promise<Stored<TokenRecord> | undefined> {
  return TOKEN_ID.test(id) ? TOKEN.get(adapter, id) : undefined;
}

/** The record that a macaroon was issued from, if it exists and the chain of signatures is right. */
export async function findIssued(
  { tokenSecret }: Settings,
  adapter: Adapter,
  macaroon: Macaroon,
): Promise<Stored<TokenRecord> | undefined> {
  const stored = await getToken(adapter, macaroon.identifier.toString());
  if (stored === undefined) return undefined;
  const { id, rootKey } = stored.value;
  const key = rootKey ? Buffer.from(rootKey, "base64") : tokenSecret && deriveKey(tokenSecret, id);
  return key && isSignedBy(key, macaroon) ? stored : undefined;
}

/** The records to delete to kill a token, and with it all that were narrowed from it. */
export function tokenRecordKeys(id: string): RecordKey[] {
  return [TOKEN.key(id), TOKEN_USE.key(id)];
}

/** A token as lists show it. */
export function describeToken(record: TokenRecord, lastUsedAt: string | null): TokenInfo {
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
    ...(record.uploadOnly && { uploadOnly: true }),
    operator,
    createdAt,
    expiresAt,
    lastUsedAt,
  };
}

function deriveKey(secret: string, id: string): Buffer {
  return createHmac("sha256", secret).update(`token root key ${id}`).digest();
}
