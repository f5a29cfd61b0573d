import type { TrustMaterial } from "@sigstore/verify";
import type { Attestation } from "../../schemas/provenance.js";
import { type Issuer, knownIssuers } from "../publishers/issuers.js";
import { verifySignature } from "./signature.js";
import { readSigner, type Signer } from "./signer.js";
import { loadTrustRoot } from "./trust-root.js";

/** Verifies signatures against one trust root, without any connection. */
export class SignatureVerifier {
  #trustRoot?: Promise<TrustMaterial>;
  readonly #issuers: readonly Issuer[];

  constructor(
    private readonly trustedRoot: string | object,
    configuredIssuers: readonly Issuer[],
  ) {
    this.#issuers = knownIssuers(configuredIssuers);
  }

  /** Loads the trust root, once. After a failure the next call tries again. */
  ready(): Promise<TrustMaterial> {
    return (this.#trustRoot ??= loadTrustRoot(this.trustedRoot).catch((error: unknown) => {
      this.#trustRoot = undefined;
      throw error;
    }));
  }

  /** Who signed the attestation. Rejects unless its signature is genuine and logged. */
  async signerOf(attestation: Attestation): Promise<Signer> {
    return readSigner(await verifySignature(attestation, await this.ready()), this.#issuers);
  }
}
