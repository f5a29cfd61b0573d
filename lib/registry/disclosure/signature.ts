import { createPublicKey, type KeyObject, verify } from "node:crypto";
import { promisify } from "node:util";
import { quote, RegistryError } from "../errors.js";
import type { PartnerKeys } from "./partner-keys.js";

/** A report as it arrived. */
export interface SignedReport {
  readonly keyId: string;
  /** Base64 of an ECDSA signature in DER form. */
  readonly signature: string;
  /** The very bytes that were signed. */
  readonly body: Uint8Array;
}

/** OpenSSL's names for P-256, P-384 and P-521. */
const CURVES = new Set(["prime256v1", "secp384r1", "secp521r1"]);

const verifyOffThread = promisify(verify);

/** Refuses a report unless a current key of the partner signed it, by ECDSA over SHA-256. */
export async function checkSignature(keys: PartnerKeys, report: SignedReport): Promise<void> {
  const name = `The key ${quote(report.keyId)}`;
  const entry = await keys.find(report.keyId);
  if (!entry) throw refusal(`${name} is not in the partner's key document.`);
  if (!entry.is_current) throw refusal(`${name} is not marked is_current.`);

  const key = parseKey(entry.key);
  if (!key) throw refusal(`${name} is not a public key in PEM form.`);
  if (!CURVES.has(key.asymmetricKeyDetails?.namedCurve ?? "")) {
    throw refusal(`${name} is not an ECDSA key on P-256, P-384 or P-521.`);
  }
  const signature = Buffer.from(report.signature, "base64");
  if (!(await verifyOffThread("sha256", report.body, key, signature).catch(() => false))) {
    throw refusal(
      "The signature does not match the body. Sign the raw bytes by ECDSA with SHA-256, " +
        "and send the DER form in base64.",
    );
  }
}

function parseKey(pem: string): KeyObject | undefined {
  try {
    return createPublicKey(pem);
  } catch {
    return undefined;
  }
}

function refusal(message: string): RegistryError {
  return new RegistryError("invalid_signature", message);
}
