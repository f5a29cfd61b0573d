import { type Static, Type } from "@sinclair/typebox";
import { enumeration } from "./enumeration.js";
import { exactly, wholeNumber } from "./parts.js";

/** The `meta` of both index documents. */
export const indexMetaSchema = exactly({
  "_last-serial": wholeNumber,
  "api-version": enumeration(["1.1", "1.4"]),
});

/** The JSON form of `/simple/`. */
export const projectListSchema = exactly({
  meta: indexMetaSchema,
  projects: Type.Array(exactly({ name: Type.String(), "_last-serial": wholeNumber })),
});
/** The JSON form of `/simple/`. */
export type ProjectList = Static<typeof projectListSchema>;
