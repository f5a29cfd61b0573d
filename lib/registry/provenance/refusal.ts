import { RegistryError } from "../errors.js";

/** Refuses an attestation. The clause follows "The attestation". */
export function refuseAttestation(clause: string, cause?: unknown): never {
  throw new RegistryError("invalid_attestation", `The attestation ${clause}.`, { cause });
}
