import { type Static, Type } from "@sinclair/typebox";
import { enumeration } from "./enumeration.js";
import { projectNameSchema } from "./names.js";

const closed = { additionalProperties: false };
const textOrNull = Type.Union([Type.String(), Type.Null()]);
const reason = Type.Optional(Type.String({ maxLength: 1000 }));
const statusSchema = enumeration(["active", "archived", "deprecated", "quarantined"]);

/** A role in a project. */
export const roleSchema = enumeration(["Owner", "Maintainer"]);

/** Yanks a release. */
export const yankRequestSchema = Type.Object({ reason }, closed);

/** Sets a project's status. */
export const statusRequestSchema = Type.Object({ status: statusSchema, reason }, closed);

/** Gives a user a role. */
export const roleRequestSchema = Type.Object({ role: roleSchema }, closed);

/** Sets or clears a project's organisation. */
export const organizationRequestSchema = Type.Object(
  {
    organization: Type.Unsafe<string | null>({
      type: ["string", "null"],
      pattern: projectNameSchema.pattern,
      maxLength: 255,
      "x-expected":
        "null or a URL slug: letters and digits, with dots, dashes or underscores inside",
    }),
  },
  closed,
);

/** Selects a page of the journal. */
export const journalRequestSchema = Type.Object(
  {
    after: Type.Optional(Type.Integer({ minimum: 0, maximum: Number.MAX_SAFE_INTEGER })),
    limit: Type.Optional(Type.Integer({ minimum: 1, maximum: 1000 })),
    project: Type.Optional(projectNameSchema),
  },
  closed,
);

/** Selects up to `limit` (100) journal entries after the position `after` (0), oldest first. */
export type JournalRequest = Static<typeof journalRequestSchema>;

/** One entry of the journal. */
export const journalEntrySchema = Type.Object(
  {
    position: Type.Integer(),
    at: Type.String(),
    action: Type.String(),
    actor: textOrNull,
    project: textOrNull,
    details: Type.Object({}),
  },
  closed,
);

/** Selects dev and pre-releases to delete. */
export const pruneRequestSchema = Type.Object(
  {
    project: Type.Optional(projectNameSchema),
    olderThanDays: Type.Optional(Type.Number({ minimum: 0 })),
    keep: Type.Optional(Type.Integer({ minimum: 0 })),
    apply: Type.Optional(Type.Boolean()),
  },
  closed,
);

/** Selects dev and pre-releases that are older than some days, beyond the newest few, or both. */
export type PruneRequest = Static<typeof pruneRequestSchema>;

/** The releases that a prune deleted, or would. */
export const pruneReportSchema = Type.Object(
  {
    applied: Type.Boolean(),
    releases: Type.Array(
      Type.Object(
        {
          project: Type.String(),
          version: Type.String(),
          files: Type.Integer(),
          size: Type.Integer(),
        },
        closed,
      ),
    ),
  },
  closed,
);

/** The releases that a prune deleted or, when not applied, would delete. */
export type PruneReport = Static<typeof pruneReportSchema>;

/** A project in a list. */
export const projectInfoSchema = Type.Object(
  {
    name: Type.String(),
    displayName: Type.String(),
    serial: Type.Integer(),
    size: Type.Integer(),
    status: statusSchema,
    statusReason: textOrNull,
    organization: textOrNull,
    roles: Type.Array(Type.Object({ role: roleSchema, user: Type.String() }, closed)),
    latestVersion: textOrNull,
  },
  closed,
);

/** A project in a list. */
export type ProjectInfo = Static<typeof projectInfoSchema>;

const fileInfoSchema = Type.Object(
  {
    filename: Type.String(),
    size: Type.Union([Type.Integer(), Type.Null()]),
    sha256: textOrNull,
    uploadedAt: Type.String(),
    uploadedBy: textOrNull,
  },
  closed,
);

const releaseInfoSchema = Type.Object(
  {
    version: Type.String(),
    createdAt: Type.String(),
    yanked: Type.Boolean(),
    yankedReason: textOrNull,
    files: Type.Array(fileInfoSchema),
  },
  closed,
);

/** A project with its releases and files. */
export const projectDetailsSchema = Type.Object(
  { ...projectInfoSchema.properties, releases: Type.Array(releaseInfoSchema) },
  closed,
);

/** A project with its releases and files. */
export type ProjectDetails = Static<typeof projectDetailsSchema>;
