import { type Static, Type } from "@sinclair/typebox";
import { enumeration } from "./enumeration.js";
import { projectNameSchema } from "./names.js";
import { observationKindSchema } from "./observation.js";
import { exactly, textOrNull } from "./parts.js";

/** An observation as operators see it. */
export const observationInfoSchema = exactly({
  id: Type.String({ description: "Ids sort by time of submission." }),
  project: Type.String({ description: "The normalised name." }),
  kind: observationKindSchema,
  summary: Type.String(),
  inspectorUrl: textOrNull(),
  reporter: textOrNull({ description: "A username, or null for the host's own code." }),
  createdAt: Type.String(),
  resolvedAt: textOrNull({ description: "Null while it is open." }),
  resolvedBy: textOrNull(),
  note: textOrNull({ description: "What the operator wrote on resolving it." }),
});
/** An observation as operators see it. */
export type ObservationInfo = Static<typeof observationInfoSchema>;

/** Selects observations. */
export const observationFilterSchema = exactly({
  project: Type.Optional(projectNameSchema),
  status: Type.Optional(enumeration(["open", "resolved", "all"], { default: "open" })),
  after: Type.Optional(
    Type.String({ pattern: "^[0-9a-f]{1,64}$", "x-expected": "the id of an observation" }),
  ),
  limit: Type.Optional(Type.Integer({ minimum: 1 })),
});
/** Selects observations: by default, all the open ones. `after` is the last id of a page. */
export type ObservationFilter = Static<typeof observationFilterSchema>;

/** Resolves an observation. */
export const resolutionRequestSchema = exactly({
  note: Type.Optional(Type.String({ maxLength: 1000 })),
});
