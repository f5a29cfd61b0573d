import { disclosureSchemaFor, type SecretMatch } from "../../schemas/secret-match.js";
import { ANONYMOUS } from "../caller.js";
import { type Core, perCore } from "../core.js";
import { RegistryError } from "../errors.js";
import { inputCheck } from "../input.js";
import { RateLimit } from "../rate-limit.js";
import {
  findIssued,
  parseToken,
  type StoredToken,
  tokenRecordKeys,
} from "../tokens/token-record.js";
import { transact } from "../transaction.js";
import type { Partner } from "./partners.js";
import { checkSignature, type SignedReport } from "./signature.js";

/** A report, with a partner whose headers it carries. */
export interface Claim extends SignedReport {
  readonly partner: Partner;
}

const LONGEST_URL = 2048;
/** As long as the shortest token's base64. A token is sometimes found in the URL itself. */
const TOKEN_LIKE = /[\w-]{85,}/g;

const stateOf = perCore(({ settings: { serviceNames, limits } }) => ({
  check: inputCheck("disclosure", disclosureSchemaFor(serviceNames)),
  rate: new RateLimit(limits.disclosuresPerMinute, 60, "disclosures a minute for each partner"),
}));

/** The partner that signed a report. There are several claims when partners share header names. */
export async function identifyPartner(claims: readonly Claim[]): Promise<Partner> {
  let refusal = new RegistryError(
    "invalid_signature",
    "A disclosure needs the key identifier header and the signature header that were agreed with this index.",
  );
  for (const claim of claims) {
    try {
      await checkSignature(claim.partner.keys, claim);
      return claim.partner;
    } catch (error) {
      if (!(error instanceof RegistryError)) throw error;
      // An outage outweighs a mismatch: the report may be from the partner that could not be asked.
      if (refusal.code !== "unavailable") refusal = error;
    }
  }
  throw refusal;
}

/**
 * Revokes the tokens that a partner found exposed: all of them, or none if the report is refused.
 * Only signed reports get here, so strangers cannot use up a partner's allowance.
 */
export async function discloseTokens(core: Core, partner: Partner, report: unknown): Promise<void> {
  const { rate, check } = stateOf(core);
  rate.take(partner.name);
  await revoke(core, partner.name, check(report));
}

function revoke(core: Core, partner: string, matches: readonly SecretMatch[]): Promise<void> {
  return transact(core, ANONYMOUS, "token disclosure", async (adapter) => {
    const exposed = new Map<string, StoredToken & { url: string }>();
    for (const { token, url } of matches) {
      const macaroon = parseToken(core.settings, token.trim());
      const stored = macaroon && (await findIssued(core.settings, adapter, macaroon));
      if (!stored || exposed.has(stored.id)) continue;
      const safeUrl = url.replace(TOKEN_LIKE, "[redacted]").slice(0, LONGEST_URL);
      exposed.set(stored.id, { ...stored, url: safeUrl });
    }
    const tokens = [...exposed.values()];
    if (tokens.length === 0) return { result: undefined };
    return {
      result: undefined,
      change: {
        expect: tokens.map(({ kind, id, revision }) => ({ kind, id, revision })),
        deleteRecords: tokens.flatMap(({ id }) => tokenRecordKeys(id)),
      },
      events: tokens.map(({ id, value: { user }, url }) => ({
        action: "tokenDisclosed",
        project: null,
        details: { id, user, partner, url },
      })),
    };
  });
}
