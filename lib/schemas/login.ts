import * as Type from "@sinclair/typebox";
import type { Static, TString } from "@sinclair/typebox";
import { exactly, textOrNull } from "./parts.js";

const text = (description: string, byDefault?: string): TString =>
  Type.String({ minLength: 1, description, ...(byDefault && { default: byDefault }) });

/** How long a person's tokens work without a sign-in, unless `login.maxDays` says otherwise. */
export const DEFAULT_MAX_DAYS = 90;

/** The `login` option. */
export const loginOptionsSchema = exactly({
  issuer: Type.String({
    pattern: "^https?://[^/?#@]+(/[^?#]*)?$",
    "x-expected": "the provider's http(s) URL, with no credentials, query or #",
    description: "The OpenID Connect provider.",
  }),
  clientId: text("The id that the provider gave this index."),
  clientSecret: text("The secret that goes with it."),
  usernameClaim: Type.Optional(text("The claim that names a person.", "preferred_username")),
  groupsClaim: Type.Optional(text("The claim that lists their groups.", "groups")),
  scopes: Type.Optional(
    Type.Array(
      Type.String({ pattern: "^[!#-\\[\\]-~]+$", "x-expected": "one scope, with no spaces" }),
      {
        description: "What to ask the provider for, besides `openid`.",
      },
    ),
  ),
  maxDays: Type.Optional(
    Type.Number({
      exclusiveMinimum: 0,
      default: DEFAULT_MAX_DAYS,
      description: "A person's tokens pause after this long without a sign-in.",
    }),
  ),
  allowHttp: Type.Optional(
    Type.Boolean({ default: false, description: "Allows plain http beyond loopback." }),
  ),
});

/** Signing in through an OpenID Connect provider. */
export type LoginOptions = Static<typeof loginOptionsSchema>;

/** Somebody who has signed in, or whom an operator has disabled. */
export const userInfoSchema = exactly({
  username: Type.String(),
  groups: Type.Array(Type.String(), { description: "As of their last sign-in." }),
  issuer: textOrNull(),
  subject: textOrNull({ description: "The provider's `sub` for the account that holds the name." }),
  signedInAt: textOrNull(),
  disabled: Type.Boolean(),
});

/** Somebody who has signed in, or whom an operator has disabled. */
export type UserInfo = Static<typeof userInfoSchema>;
