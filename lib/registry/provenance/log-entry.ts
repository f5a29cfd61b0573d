import { Type } from "@sinclair/typebox";
import type { Attestation } from "../../schemas/provenance.js";
import { validator } from "../../schemas/validate.js";
import { refuseAttestation } from "./refusal.js";

type LogEntry = Attestation["verification_material"]["transparency_entries"][number];

const checkBody = validator(
  Type.Object({
    kind: Type.Literal("dsse"),
    spec: Type.Object({ signatures: Type.Array(Type.Object({ verifier: Type.String() })) }),
  }),
);

/** The library runs the name of a checkpoint's signer as a regular expression, which can be slow. */
export function checkSignerNames({ inclusionProof }: LogEntry): void {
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
export function checkLoggedCertificate({ canonicalizedBody }: LogEntry, certificate: string): void {
  const body = checkBody(JSON.parse(Buffer.from(canonicalizedBody, "base64").toString()));
  if (!body.ok) refuseAttestation("has a log entry that is not of the kind dsse, version 0.0.1");
  const pem = Buffer.from(body.value.spec.signatures[0]?.verifier ?? "", "base64").toString();
  if (pem.replace(/-----[A-Z ]+-----|\s/g, "") !== certificate) {
    refuseAttestation("has a certificate that differs from the one in its log entry");
  }
}
