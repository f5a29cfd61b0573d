import { type Static, Type } from "@sinclair/typebox";
import { publisherKindSchema } from "./publisher.js";

/** The option `integrity`. */
export const integrityOptionsSchema = Type.Object(
  {
    trustedRoot: Type.Optional(
      Type.Unsafe<string | object>({
        type: ["string", "object"],
        minLength: 1,
        description:
          "The path of a Sigstore trusted_root.json, or its parsed content. Without it, uploads that carry attestations are refused.",
      }),
    ),
  },
  { additionalProperties: false, description: "How attestations are verified." },
);

const issuerSchema = Type.Object(
  {
    kind: publisherKindSchema,
    url: Type.Optional(
      Type.String({
        pattern: "^https?://[^\\s/?#@]+(/[^\\s?#]*)?$",
        format: "uri",
        "x-expected": "an https URL without credentials, a query or a fragment",
        description:
          "The issuer, as the iss claim of its tokens gives it. By default, that of github.com or gitlab.com.",
      }),
    ),
    allowHttp: Type.Optional(
      Type.Boolean({ description: "Allows a plain http URL that is not on loopback." }),
    ),
  },
  { additionalProperties: false },
);

/** The option `oidc`. */
export const oidcOptionsSchema = Type.Object(
  {
    audience: Type.Optional(
      Type.String({
        minLength: 1,
        maxLength: 255,
        default: "express-pypi",
        description:
          "The aud claim that a job's token must have. Give each index its own, such as its host name, so that a token meant for one is of no use at another.",
      }),
    ),
    issuers: Type.Array(issuerSchema, {
      minItems: 1,
      description: "The CI services whose tokens are accepted. No other is ever contacted.",
    }),
  },
  { additionalProperties: false, description: "Turns on Trusted Publishing." },
);

/** See {@link oidcOptionsSchema}. */
export type OidcOptions = Static<typeof oidcOptionsSchema>;
