import * as Type from "@sinclair/typebox";
import { attestationSchema, type Provenance } from "../../../schemas/provenance.js";
import { inputCheck, quote, RegistryError } from "../../kernel/errors.js";
import type { Job } from "../publishers/job.js";
import { publisherOfJob } from "./provenance-object.js";
import { type AttestedFile, checkStatement, refuseAttestation } from "./statement.js";
import { describeSigner, type SignatureVerifier, type Signer } from "./verifier.js";

const PREDICATE_TYPES = [
  "https://docs.pypi.org/attestations/publish/v1",
  "https://slsa.dev/provenance/v1",
];

const checkCount = inputCheck(
  "attestations",
  Type.Array(Type.Unknown(), {
    minItems: 1,
    maxItems: PREDICATE_TYPES.length,
    "x-expected": "an array of one or two attestations",
  }),
  "invalid_attestation",
);
const checkShape = inputCheck("attestation", attestationSchema, "invalid_attestation");

/** An upload's attestations, found genuine. Whether their signers are trusted is still to check. */
export interface VerifiedAttestations {
  readonly provenance: Provenance;
  readonly jobs: readonly Job[];
}

/** Verifies the JSON array of attestations that came with a file, and bundles them by who signed them. */
export async function verifyAttestations(
  text: string,
  file: AttestedFile,
  verifier: SignatureVerifier | undefined,
): Promise<VerifiedAttestations> {
  if (verifier === undefined) {
    throw new RegistryError(
      "invalid_attestation",
      "This index has no trust root, so it cannot verify attestations. Upload without them, or have an operator set the option integrity.trustedRoot to Sigstore's trusted_root.json.",
    );
  }
  const attestations = checkCount(parse(text)).map(checkShape);
  checkPredicateTypes(attestations.map((attestation) => checkStatement(attestation, file)));

  const jobs: Job[] = [];
  const bundles = new Map<string, Provenance["attestation_bundles"][number]>();
  for (const attestation of attestations) {
    const job = jobOf(await verifier.signerOf(attestation));
    jobs.push(job);
    const publisher = publisherOfJob(job);
    const key = JSON.stringify([job.issuer.url, job.ownerId, publisher]);
    const bundle = bundles.get(key) ?? { attestations: [], publisher };
    bundles.set(key, { ...bundle, attestations: [...bundle.attestations, attestation] });
  }
  return { provenance: { version: 1, attestation_bundles: [...bundles.values()] }, jobs };
}

function parse(text: string): unknown {
  try {
    // A file that was saved with a byte order mark, and sent as it is, starts with one.
    return JSON.parse(text.trim());
  } catch (cause) {
    throw new RegistryError("invalid_attestation", "The attestations field is not JSON.", {
      cause,
    });
  }
}

function jobOf(signer: Signer): Job {
  return (
    signer.job ??
    refuseAttestation(
      `was signed by ${describeSigner(signer)}, which is no GitHub or GitLab job that this index can trust as a publisher`,
    )
  );
}

function checkPredicateTypes(types: readonly string[]): void {
  for (const [index, type] of types.entries()) {
    if (!PREDICATE_TYPES.includes(type)) {
      refuseAttestation(
        `has the predicate type ${quote(type)}, not ${PREDICATE_TYPES.join(" or ")}`,
      );
    }
    if (types.indexOf(type) !== index) refuseAttestation(`of type ${type} was sent twice`);
  }
}
