import { type Static, Type } from "@sinclair/typebox";

/** The body of a refusal. */
export const errorSchema = Type.Object({
  code: Type.String({ description: "The stable reason. Branch on it, not on the message." }),
  message: Type.String({ description: "The cause, and how to mend it." }),
  problems: Type.Optional(
    Type.Array(Type.Object({ field: Type.String(), message: Type.String() }), {
      description: "Each field at fault, when the request failed a schema.",
    }),
  ),
});
/** The body of a refusal. */
export type ErrorBody = Static<typeof errorSchema>;
