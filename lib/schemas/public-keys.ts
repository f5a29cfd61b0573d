import { type Static, Type } from "@sinclair/typebox";

/** What a reporting partner serves at its key URL. */
export const publicKeysSchema = Type.Object({
  public_keys: Type.Array(
    Type.Object({
      key_identifier: Type.String(),
      key: Type.String({ description: "A public key in PEM form." }),
      is_current: Type.Boolean(),
    }),
  ),
});
/** What a reporting partner serves at its key URL. */
export type PublicKeys = Static<typeof publicKeysSchema>;
