import { type Static, Type } from "@sinclair/typebox";
import { projectNameSchema, usernameSchema } from "./names.js";

/** What may be asked of a new API token. */
export const tokenRequestSchema = Type.Object(
  {
    user: Type.Optional(usernameSchema),
    description: Type.Optional(Type.String({ maxLength: 200 })),
    projects: Type.Optional(Type.Array(projectNameSchema, { minItems: 1, maxItems: 100 })),
    expiresAt: Type.Optional(Type.String({ format: "date-time" })),
    readOnly: Type.Optional(Type.Boolean()),
    operator: Type.Optional(Type.Boolean()),
  },
  { additionalProperties: false },
);

/** What may be asked of a new API token. `user` defaults to the caller. */
export type TokenRequest = Static<typeof tokenRequestSchema>;

/** An API token as lists show it. */
export const tokenInfoSchema = Type.Object(
  {
    id: Type.String(),
    user: Type.String(),
    description: Type.String(),
    projects: Type.Union([Type.Array(Type.String()), Type.Null()]),
    readOnly: Type.Boolean(),
    operator: Type.Boolean(),
    createdAt: Type.String(),
    expiresAt: Type.Union([Type.String(), Type.Null()]),
    lastUsedAt: Type.Union([Type.String(), Type.Null()]),
  },
  { additionalProperties: false },
);

/** An API token as lists show it, without its secret. `lastUsedAt` is right to about a minute. */
export type TokenInfo = Static<typeof tokenInfoSchema>;
