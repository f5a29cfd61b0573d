import type { X509Certificate } from "@sigstore/core";
import type { TrustMaterial } from "@sigstore/verify";
import * as Type from "@sinclair/typebox";
import type { Attestation } from "../../../schemas/provenance.js";
import { validator } from "../../../schemas/validate.js";
import { refuseAttestation } from "./statement.js";

type LogEntry = Attestation["verification_material"]["transparency_entries"][number];

const checkBody = validator(
  Type.Object({
    kind: Type.Literal("dsse"),
    spec: Type.Object({ signatures: Type.Array(Type.Object({ verifier: Type.String() })) }),
  }),
);

const RENEWAL_HINT =
  "If it is genuine, the index's trust root is out of date or of another Sigstore";

/**
 * Checks, offline, the certificate's chain and timestamp, the transparency log's promise and proof,
 * and the signature over the statement. Returns the certificate, whose identity is still to check.
 */
export async function verifySignature(
  attestation: Attestation,
  trustRoot: TrustMaterial,
): Promise<X509Certificate> {
  const { certificate, transparency_entries: entries } = attestation.verification_material;
  entries.forEach(checkSignerNames);
  const verified = await verifyWithSigstore(attestation, trustRoot);
  for (const entry of entries) checkLoggedCertificate(entry, certificate);
  return verified;
}

async function verifyWithSigstore(
  { envelope, verification_material: material }: Attestation,
  trustRoot: TrustMaterial,
): Promise<X509Certificate> {
  const [{ BUNDLE_V03_MEDIA_TYPE, bundleFromJSON }, sigstore] = await Promise.all([
    import("@sigstore/bundle"),
    import("@sigstore/verify"),
  ]);
  try {
    const entity = sigstore.toSignedEntity(
      bundleFromJSON({
        mediaType: BUNDLE_V03_MEDIA_TYPE,
        verificationMaterial: {
          certificate: { rawBytes: material.certificate },
          tlogEntries: material.transparency_entries,
        },
        dsseEnvelope: {
          payloadType: "application/vnd.in-toto+json",
          payload: envelope.statement,
          signatures: [{ sig: envelope.signature }],
        },
      }),
    );
    if (entity.key.$case !== "certificate") throw new Error("The bundle has no certificate.");
    new sigstore.Verifier(trustRoot).verify(entity);
    return entity.key.certificate;
  } catch (error) {
    if (!(error instanceof sigstore.VerificationError)) {
      refuseAttestation("has a certificate or log entry that cannot be read", error);
    }
    if (error.code === "SIGNATURE_ERROR" || error.code === "TLOG_BODY_ERROR") {
      refuseAttestation("has a signature that does not fit its statement or log entry", error);
    }
    const part = error.code === "CERTIFICATE_ERROR" ? "certificate" : "transparency log entry";
    refuseAttestation(`has an untrusted ${part} (${error.message}). ${RENEWAL_HINT}`, error);
  }
}

/** The library runs the name of a checkpoint's signer as a regular expression, which can be slow. */
function checkSignerNames({ inclusionProof }: LogEntry): void {
  for (const [name] of inclusionProof.checkpoint.envelope.matchAll(/(?<=\u2014 )\S+/g)) {
    if (!/^[\w.:/-]+$/.test(name)) {
      refuseAttestation("has a checkpoint whose signer is no log's name");
    }
  }
}

/**
 * Checks that a verified entry logs this very certificate. The library does not, and it reads
 * certificates so loosely that it would pass altered bytes, which other verifiers refuse.
 */
function checkLoggedCertificate({ canonicalizedBody }: LogEntry, certificate: string): void {
  const body = checkBody(JSON.parse(Buffer.from(canonicalizedBody, "base64").toString()));
  if (!body.ok) refuseAttestation("has a log entry that is not of the kind dsse, version 0.0.1");
  const pem = Buffer.from(body.value.spec.signatures[0]?.verifier ?? "", "base64").toString();
  if (pem.replace(/-----[A-Z ]+-----|\s/g, "") !== certificate) {
    refuseAttestation("has a certificate that differs from the one in its log entry");
  }
}
