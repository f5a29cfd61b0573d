import { createHash } from "node:crypto";
import { type Adapter, eachRecord, type RecordKey, timestamp } from "../../storage/index.js";
import { ANONYMOUS } from "../caller.js";
import { adapterOf, type Core, perCore } from "../core.js";
import { writeCaveat } from "../tokens/caveats.js";
import { revocationOf } from "../tokens/operations.js";
import {
  findIssued,
  type Grant,
  type Minting,
  newToken,
  parseToken,
  tokenRecordKeys,
} from "../tokens/token-record.js";
import { newRecord, transact } from "../transaction.js";
import { admitJob } from "./activation.js";
import { issuersOf } from "./issuers.js";
import { describeJob, type Job, type JobRule, mismatch } from "./job.js";
import { MintRefusal } from "./mint-refusal.js";
import { oidcTokenVerifier } from "./oidc-token.js";
import { publisherIdOf, readPublishers } from "./records.js";

/** The value of an `oidc-use` record, which bars a second use of one OIDC token. */
interface OidcUse {
  readonly tokenId: string;
  /** When it and its API token may be forgotten, in seconds since the epoch. */
  readonly keepUntil: number;
}

/** Says that the option `oidc` is not set. */
export const NOT_ENABLED = "Trusted Publishing is off here. An operator can set the option oidc.";

const LIFETIME_SECONDS = 900;
/** Outlasts a slow upload that began in time, and any difference between our processes' clocks. */
const KEEP_SECONDS = 3600;

const verifierOf = perCore((core) => {
  const audience = audienceOf(core);
  return audience === undefined ? undefined : oidcTokenVerifier(issuersOf(core), audience);
});

/** The audience that jobs must ask their tokens for, or `undefined` if Trusted Publishing is off. */
export function audienceOf({ settings: { oidc } }: Core): string | undefined {
  return oidc && (oidc.audience ?? "express-pypi");
}

/** Exchanges a CI job's OIDC token, once, for a short-lived token for its publishers' projects. */
export async function mintToken(
  core: Core,
  oidcToken: string,
): Promise<{ token: string; expires: number }> {
  const verify = verifierOf(core);
  if (verify === undefined) throw new MintRefusal("not-enabled", NOT_ENABLED);
  const { job, id: jti, expires: usableUntil } = await verify(oidcToken);
  const useId = createHash("sha256").update(`${job.issuer.url} ${jti}`).digest("hex");
  await requireUnused(adapterOf(core), useId);

  const minted = mintingFor(job, await grantsFor(core, job));
  const { kind, repository, workflow } = minted.job;
  const projects = minted.grants.map(({ project }) => project);
  const expires = Math.floor(Date.now() / 1000) + LIFETIME_SECONDS;
  const expiresAt = timestamp(new Date(expires * 1000));
  const user = `publisher:${kind}:${repository}:${workflow}`;
  const { token, record } = newToken(
    core.settings,
    { user, description: "", projects, readOnly: false, operator: false, expiresAt, minted },
    [writeCaveat.publisher(minted.publisherId), writeCaveat.expiry(expires)],
  );
  const use = { tokenId: record.id, keepUntil: Math.max(usableUntil, expires) + KEEP_SECONDS };

  return transact(core, ANONYMOUS, `oidc-use ${useId}`, async (adapter) => {
    await requireUnused(adapter, useId);
    return {
      result: { token, expires },
      change: {
        expect: [{ kind: "oidc-use", id: useId, revision: null }],
        putRecords: [newRecord("oidc-use", useId, use), newRecord("token", record.id, record)],
        deleteRecords: await spentRecords(adapter),
      },
      events: [
        {
          action: "tokenMinted",
          project: null,
          details: { id: record.id, user, projects, expiresAt },
        },
      ],
    };
  });
}

/** Kills a minted token that its job has finished with. Any other text is ignored. */
export async function burnToken(core: Core, text: string): Promise<void> {
  const macaroon = parseToken(core.settings, text);
  if (macaroon === undefined) return;
  await transact(core, ANONYMOUS, `token ${macaroon.identifier.toString()}`, async (adapter) => {
    const stored = await findIssued(core.settings, adapter, macaroon);
    return stored?.value.minted ? revocationOf(stored) : { result: undefined };
  });
}

async function requireUnused(adapter: Adapter, id: string): Promise<void> {
  if ((await adapter.getRecord({ kind: "oidc-use", id })) === undefined) return;
  throw new MintRefusal("invalid-reuse-token", "This OIDC token has been used. Get a new one.");
}

async function grantsFor(core: Core, job: Job): Promise<Grant[]> {
  const publishers = (await readPublishers(adapterOf(core))).map(({ value }) => value);
  const matches = publishers.filter((publisher) => mismatch(publisher, job) === undefined);
  const grants: Grant[] = [];
  let refusal: MintRefusal | undefined;
  for (const name of new Set(matches.map(({ project }) => project))) {
    try {
      const grant = await admitJob(core, job, name);
      if (grant) grants.push(grant);
    } catch (error) {
      // One project that cannot be created must not keep the job out of the others.
      if (!(error instanceof MintRefusal)) throw error;
      refusal = error;
    }
  }
  if (grants.length > 0) return grants;
  const message = `No publisher matches ${describeJob(job)}. ${hintFor(job, publishers)}`;
  throw refusal ?? new MintRefusal("invalid-publisher", message);
}

function hintFor(job: Job, publishers: readonly JobRule[]): string {
  const matchesWith = (change: Partial<JobRule>): boolean =>
    publishers.some(
      (publisher) => mismatch(publisher, job) && !mismatch({ ...publisher, ...change }, job),
    );
  if (matchesWith({ ownerId: undefined })) {
    return "One is registered with another owner id, so the name may have changed hands.";
  }
  if (matchesWith({ issuer: job.issuer.url })) return "One is registered with another issuer.";
  return "A project's owner can add it as one.";
}

function mintingFor({ issuer, repository, workflow, environment }: Job, grants: Grant[]): Minting {
  const job = {
    kind: issuer.kind,
    issuer: issuer.url,
    repository,
    workflow,
    ...(environment && { environment }),
  };
  return { publisherId: publisherIdOf(job), job, grants };
}

async function spentRecords(adapter: Adapter): Promise<RecordKey[]> {
  const keys: RecordKey[] = [];
  for await (const { kind, id, value } of eachRecord(adapter, "oidc-use")) {
    const { tokenId, keepUntil } = value as OidcUse;
    if (keepUntil * 1000 < Date.now()) keys.push({ kind, id }, ...tokenRecordKeys(tokenId));
  }
  return keys;
}
