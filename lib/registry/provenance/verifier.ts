import type { TrustMaterial } from "@sigstore/verify";
import type { Attestation } from "../../schemas/provenance.js";
import { perCore } from "../core.js";
import { type Issuer, issuersOf, knownIssuers } from "../publishers/issuers.js";
import { verifySignature } from "./signature.js";
import { readSigner, type Signer } from "./signer.js";
import { loadTrustRoot } from "./trust-root.js";

/** A registry's verifier, or `undefined` when it has no trust root. */
export const verifierOf = perCore((core): SignatureVerifier | undefined => {
  const trustedRoot = core.settings.integrity?.trustedRoot;
  return trustedRoot === undefined
    ? undefined
    : new SignatureVerifier(trustedRoot, issuersOf(core));
});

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
