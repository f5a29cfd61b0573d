import { RegistryError } from "../errors.js";

/** Why an OIDC token got no API token, in the words that PyPI's clients know. */
export type MintRefusalReason =
  | "invalid-payload"
  | "not-enabled"
  | "invalid-token"
  | "invalid-publisher"
  | "invalid-pending-publisher"
  | "invalid-reuse-token";

/** A refusal to exchange an OIDC token. */
export class MintRefusal extends RegistryError {
  constructor(
    readonly reason: MintRefusalReason,
    message: string,
  ) {
    super("unauthenticated", message);
  }
}
