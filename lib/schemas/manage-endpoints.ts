import { type TObject, type TSchema, Type } from "@sinclair/typebox";
import {
  journalEntrySchema,
  journalRequestSchema,
  organizationRequestSchema,
  projectDetailsSchema,
  projectInfoSchema,
  pruneReportSchema,
  pruneRequestSchema,
  roleRequestSchema,
  statusRequestSchema,
  yankRequestSchema,
} from "./manage.js";
import { usernameSchema } from "./names.js";
import {
  observationFilterSchema,
  observationInfoSchema,
  resolutionRequestSchema,
} from "./observation-review.js";
import { exactly } from "./parts.js";
import { publisherInputSchema, publisherSchema } from "./publisher.js";
import { tokenInfoSchema, tokenRequestSchema } from "./tokens.js";

/** One operation of the management API. The router and the OpenAPI document are both made from it. */
export interface Endpoint {
  readonly method: "get" | "post" | "put" | "delete";
  readonly path: string;
  readonly summary: string;
  /** What it takes: the query of a GET, or else a JSON body. */
  readonly input?: TObject;
  /** What it answers. Without it, the status is 204. */
  readonly output?: TSchema;
  /** Whether it answers 201 instead of 200. */
  readonly creates?: boolean;
}

const PROJECT = "/manage/projects/:project";

/** The management API, by operation id. */
export const manageEndpoints = {
  listProjects: {
    method: "get",
    path: "/manage/projects",
    summary: "List projects",
    output: Type.Array(projectInfoSchema),
  },
  getProject: {
    method: "get",
    path: PROJECT,
    summary: "Show a project with its releases and files",
    output: projectDetailsSchema,
  },
  deleteProject: { method: "delete", path: PROJECT, summary: "Delete a project" },
  deleteRelease: {
    method: "delete",
    path: `${PROJECT}/releases/:version`,
    summary: "Delete a release",
  },
  deleteFile: { method: "delete", path: `${PROJECT}/files/:filename`, summary: "Delete a file" },
  yank: {
    method: "put",
    path: `${PROJECT}/releases/:version/yank`,
    summary: "Yank a release",
    input: yankRequestSchema,
  },
  unyank: {
    method: "delete",
    path: `${PROJECT}/releases/:version/yank`,
    summary: "Unyank a release",
  },
  setStatus: {
    method: "put",
    path: `${PROJECT}/status`,
    summary: "Set a project's status",
    input: statusRequestSchema,
  },
  setOrganization: {
    method: "put",
    path: `${PROJECT}/organization`,
    summary: "Set or clear a project's organisation",
    input: organizationRequestSchema,
  },
  setRole: {
    method: "put",
    path: `${PROJECT}/roles/:user`,
    summary: "Give a user a role",
    input: roleRequestSchema,
  },
  removeRole: {
    method: "delete",
    path: `${PROJECT}/roles/:user`,
    summary: "Take a user's role away",
  },
  listPublishers: {
    method: "get",
    path: `${PROJECT}/publishers`,
    summary: "List a project's trusted publishers",
    output: Type.Array(publisherSchema),
  },
  addPublisher: {
    method: "post",
    path: `${PROJECT}/publishers`,
    summary: "Add a trusted publisher, pending if the project does not exist",
    input: publisherInputSchema,
    output: publisherSchema,
    creates: true,
  },
  removePublisher: {
    method: "delete",
    path: `${PROJECT}/publishers/:id`,
    summary: "Remove a trusted publisher, and kill its tokens",
  },
  listTokens: {
    method: "get",
    path: "/manage/tokens",
    summary: "List API tokens",
    input: exactly({ user: Type.Optional(usernameSchema) }),
    output: Type.Array(tokenInfoSchema),
  },
  createToken: {
    method: "post",
    path: "/manage/tokens",
    summary: "Make an API token",
    input: tokenRequestSchema,
    output: exactly({ ...tokenInfoSchema.properties, token: Type.String() }),
    creates: true,
  },
  revokeToken: { method: "delete", path: "/manage/tokens/:id", summary: "Revoke an API token" },
  listObservations: {
    method: "get",
    path: "/manage/observations",
    summary: "List observations",
    input: observationFilterSchema,
    output: Type.Array(observationInfoSchema),
  },
  resolveObservation: {
    method: "put",
    path: "/manage/observations/:id/resolution",
    summary: "Resolve an observation",
    input: resolutionRequestSchema,
    output: observationInfoSchema,
  },
  readJournal: {
    method: "get",
    path: "/manage/journal",
    summary: "Read the audit log from a position",
    input: journalRequestSchema,
    output: Type.Array(journalEntrySchema),
  },
  prune: {
    method: "post",
    path: "/manage/prune",
    summary: "List old dev and pre-releases, and with `apply` delete them",
    input: pruneRequestSchema,
    output: pruneReportSchema,
  },
  switchProvenance: {
    method: "put",
    path: "/manage/provenance",
    summary: "Switch the integrity API on or off",
    input: exactly({ enabled: Type.Boolean() }),
  },
} as const satisfies Record<string, Endpoint>;
