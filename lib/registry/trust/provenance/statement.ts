import * as Type from "@sinclair/typebox";
import { parseFilename, tryParseFilename } from "../../../python/filename.js";
import type { Attestation } from "../../../schemas/provenance.js";
import { inputCheck, quote, RegistryError } from "../../kernel/errors.js";

/** The file that an attestation must be about. */
export interface AttestedFile {
  readonly project: string;
  readonly filename: string;
  readonly sha256: string;
}

const checkStatementShape = inputCheck(
  "attestation statement",
  Type.Object({
    _type: Type.Literal("https://in-toto.io/Statement/v1"),
    subject: Type.Array(
      Type.Object({
        name: Type.String({ maxLength: 1024 }),
        digest: Type.Object({ sha256: Type.String() }),
      }),
      { minItems: 1, maxItems: 1, "x-expected": "a list of exactly one file" },
    ),
    predicateType: Type.String(),
  }),
  "invalid_attestation",
);

/** Checks that an attestation's statement is about this one file, and returns its predicate type. */
export function checkStatement({ envelope }: Attestation, file: AttestedFile): string {
  const { subject, predicateType } = checkStatementShape(decode(envelope.statement));
  for (const { name, digest } of subject) {
    if (!namesFile(name, file)) {
      refuseAttestation(`is about ${quote(name)}, not ${quote(file.filename)}`);
    }
    if (digest.sha256 !== file.sha256) {
      refuseAttestation(
        `is about a file with the SHA-256 digest ${quote(digest.sha256)}, but this one has ${quote(file.sha256)}`,
      );
    }
  }
  return predicateType;
}

function decode(statement: string): unknown {
  try {
    return JSON.parse(Buffer.from(statement, "base64").toString());
  } catch (error) {
    return refuseAttestation("has a statement that is not JSON", error);
  }
}

/** PEP 740 compares parsed names, since signers may normalise the spelling. */
function namesFile(name: string, { project, filename }: AttestedFile): boolean {
  return tryParseFilename(name, project)?.identity === parseFilename(filename, project).identity;
}

/** Refuses an attestation. The clause follows "The attestation". */
export function refuseAttestation(clause: string, cause?: unknown): never {
  throw new RegistryError("invalid_attestation", `The attestation ${clause}.`, { cause });
}
