import * as Type from "@sinclair/typebox";
import type { Static } from "@sinclair/typebox";
import { exactly, wholeNumber } from "./parts.js";

/** How many projects the stats name. */
export const TOP_PACKAGES = 100;

/** The JSON form of `/stats/`. Sizes are in bytes. */
export const statsSchema = exactly({
  total_packages_size: wholeNumber,
  top_packages: Type.Record(Type.String(), exactly({ size: wholeNumber }), {
    maxProperties: TOP_PACKAGES,
    description: "The largest projects, by name.",
  }),
});
/** The JSON form of `/stats/`. */
export type Stats = Static<typeof statsSchema>;
