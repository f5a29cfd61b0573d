import { type Static, Type } from "@sinclair/typebox";
import { projectNameSchema, usernameSchema } from "./names.js";
import { exactly, textOrNull } from "./parts.js";

/** What may be asked of a new API token. */
export const tokenRequestSchema = exactly({
  user: Type.Optional(usernameSchema),
  description: Type.Optional(Type.String({ maxLength: 200 })),
  projects: Type.Optional(Type.Array(projectNameSchema, { minItems: 1, maxItems: 100 })),
  expiresAt: Type.Optional(Type.String({ format: "date-time" })),
  readOnly: Type.Optional(Type.Boolean()),
  operator: Type.Optional(Type.Boolean()),
});

/** What may be asked of a new API token. `user` defaults to the caller. */
export type TokenRequest = Static<typeof tokenRequestSchema>;

/** An API token as lists show it. */
export const tokenInfoSchema = exactly({
  id: Type.String(),
  user: Type.String(),
  description: Type.String(),
  projects: Type.Union([Type.Array(Type.String()), Type.Null()]),
  readOnly: Type.Boolean(),
  operator: Type.Boolean(),
  createdAt: Type.String(),
  expiresAt: textOrNull(),
  lastUsedAt: textOrNull(),
});

/** An API token as lists show it, without its secret. `lastUsedAt` is right to about a minute. */
export type TokenInfo = Static<typeof tokenInfoSchema>;
