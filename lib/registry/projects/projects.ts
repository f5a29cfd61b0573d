import type {
  ProjectDetails,
  ProjectInfo,
  PruneReport,
  PruneRequest,
} from "../../schemas/manage.js";
import type { ProjectRow, ProjectStatus, Role } from "../../storage/index.js";
import type { Caller } from "../access/caller.js";
import { Catalog } from "../catalog/catalog.js";
import { type ProjectView, sortedRoles } from "../catalog/project-view.js";
import { BLOB_MARK } from "../kernel/blob-keys.js";
import { type Index, indexField } from "../kernel/deployment.js";
import { RegistryError } from "../kernel/errors.js";
import type { Feature } from "../kernel/feature.js";
import { projectEvents } from "./change-project.js";
import { DELETED_FILE, deleteFile, deleteProject, deleteRelease } from "./deletion.js";
import { setOrganization, setRole, setStatus, setYank, yank } from "./edits.js";

/** Reading and managing projects. Names and versions match in any spelling. */
export interface ProjectOperations {
  /** The index's own projects, by name, without those that it inherits. */
  listProjects(): Promise<ProjectInfo[]>;
  /** One project with its releases, oldest first, or `undefined`. */
  getProject(project: string): Promise<ProjectDetails | undefined>;
  /** Yanks a release: installers skip it unless it is pinned. */
  yank(project: string, version: string, reason?: string): Promise<void>;
  unyank(project: string, version: string): Promise<void>;
  /** Deletes a file for good. Its name can never be used again, unless the index is volatile. */
  deleteFile(project: string, filename: string): Promise<void>;
  /** Deletes a release and its files for good. */
  deleteRelease(project: string, version: string): Promise<void>;
  /** Deletes a project and all that it holds for good. Its name stays private until `forget`. */
  deleteProject(project: string): Promise<void>;
  /** Gives a user a role, or with null takes theirs away. */
  setRole(project: string, user: string, role: Role | null): Promise<void>;
  /** Sets the slug of the project's organisation, or with null clears it. */
  setOrganization(project: string, organization: string | null): Promise<void>;
  /** An archived project takes no uploads. A quarantined one also offers no files. */
  setStatus(project: string, status: ProjectStatus, reason?: string): Promise<void>;
  /** Lists old dev and pre-releases, and with `apply` deletes them. */
  prune(request: PruneRequest): Promise<PruneReport>;
}

/** Projects and what their owners can do to them. */
export const projects = {
  events: projectEvents,
  recordKinds: [DELETED_FILE, BLOB_MARK],
  operations: projectOperations,
} satisfies Feature;

function projectOperations(index: Index, caller: Caller): ProjectOperations {
  return {
    async listProjects() {
      const catalog = await Catalog.open(index, caller);
      return (await catalog.ownProjects()).projects.map(describeRow);
    },
    async getProject(name) {
      const catalog = await Catalog.open(index, caller);
      try {
        const view = await catalog.project(name, { evenQuarantined: true, withoutPolicy: true });
        return await describeProject(view);
      } catch (error) {
        if (error instanceof RegistryError && error.code === "not_found") return undefined;
        throw error;
      }
    },
    yank: (name, version, reason) => yank(index, caller, name, version, reason),
    unyank: (name, version) => setYank(index, caller, name, version, undefined),
    deleteFile: (name, filename) => deleteFile(index, caller, name, filename),
    deleteRelease: (name, version) => deleteRelease(index, caller, name, version),
    deleteProject: (name) => deleteProject(index, caller, name),
    setRole: (name, user, role) => setRole(index, caller, name, user, role),
    setOrganization: (name, organization) => setOrganization(index, caller, name, organization),
    setStatus: (name, status, reason) => setStatus(index, caller, name, status, reason),
    prune: async (request) => (await import("./lazy.js")).prune(index, caller, request),
  };
}

/** What the programmatic and management APIs list about a project. */
function describeRow(row: ProjectRow): ProjectInfo {
  return {
    name: row.name,
    displayName: row.displayName,
    serial: row.serial,
    size: row.size,
    status: row.status ?? "active",
    statusReason: row.statusReason ?? null,
    organization: row.organization ?? null,
    roles: sortedRoles(row),
    latestVersion: row.latest?.version ?? null,
  };
}

/** The same, with its releases and files. */
async function describeProject(view: ProjectView): Promise<ProjectDetails> {
  const releases = await (await view.contents()).releases();
  const layers = await view.layersOfReleases(releases);
  return {
    ...describeRow(view.row),
    releases: releases.map(({ version, createdAt, yanked, files }, at) => ({
      version,
      ...indexField(view.index.deployment, (layers[at] ?? view).index.name),
      createdAt,
      yanked: yanked !== undefined,
      yankedReason: yanked?.reason ?? null,
      files: files.map(({ filename, size, digests, uploadedAt, uploadedBy }) => ({
        filename,
        size: size ?? null,
        sha256: digests.sha256 ?? null,
        uploadedAt,
        uploadedBy: uploadedBy ?? null,
      })),
    })),
  };
}
