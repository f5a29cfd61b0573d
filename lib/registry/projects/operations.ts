import type {
  ProjectDetails,
  ProjectInfo,
  PruneReport,
  PruneRequest,
} from "../../schemas/manage.js";
import type { ProjectStatus, Role } from "../../storage/index.js";
import type { Caller } from "../caller.js";
import { readProject } from "../catalog.js";
import type { Core } from "../core.js";
import { RegistryError } from "../errors.js";
import { readProjectList } from "../project-list.js";
import { type Distribution, publishDistribution } from "../publishing/distribution.js";
import type { Published } from "../publishing/publish.js";
import { deleteFile, deleteProject, deleteRelease } from "./deletion.js";
import { describeProject, describeRow } from "./describe.js";
import { setOrganization, setRole } from "./ownership.js";
import { prune } from "./prune.js";
import { setStatus } from "./status.js";
import { setYank, yank } from "./yanking.js";

/** Events about a project. Each moves its serial. */
export interface ProjectEvents {
  published: { version: string; filename: string; size: number; sha256: string };
  yanked: { version: string; reason: string | null };
  unyanked: { version: string };
  /** A file has both fields, a release only a version, and a whole project neither. */
  deleted: { version: string | null; filename: string | null };
  roleChanged: { user: string; role: Role | null };
  organizationChanged: { organization: string | null };
  statusChanged: { status: ProjectStatus; reason: string | null };
}

/** Reading, publishing and managing projects. Names and versions match in any spelling. */
export interface ProjectOperations {
  /** The index's own projects, by name. */
  listProjects(): Promise<ProjectInfo[]>;
  /** One project with its releases, oldest first, or `undefined`. */
  getProject(project: string): Promise<ProjectDetails | undefined>;
  /** Publishes a wheel or sdist with the metadata inside it. The first publisher owns a project. */
  publish(distribution: Distribution): Promise<Published>;
  /** Has installers pass over a release unless it is pinned. */
  yank(project: string, version: string, reason?: string): Promise<void>;
  unyank(project: string, version: string): Promise<void>;
  /** Deletes a file for good. Its name can never be used again. */
  deleteFile(project: string, filename: string): Promise<void>;
  /** Deletes a release and its files for good. */
  deleteRelease(project: string, version: string): Promise<void>;
  /** Deletes a project and all that it holds for good. Its name is never asked upstream. */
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

/** Binds the project operations to a caller. */
export function projectOperations(core: Core, caller: Caller): ProjectOperations {
  return {
    async listProjects() {
      await core.freshness.refresh();
      return (await readProjectList(core, caller)).projects.map(describeRow);
    },
    async getProject(name) {
      await core.freshness.refresh();
      try {
        return describeProject(await readProject(core, caller, name));
      } catch (error) {
        if (error instanceof RegistryError && error.code === "not_found") return undefined;
        throw error;
      }
    },
    publish: (distribution) => publishDistribution(core, caller, distribution),
    yank: (name, version, reason) => yank(core, caller, name, version, reason),
    unyank: (name, version) => setYank(core, caller, name, version, undefined),
    deleteFile: (name, filename) => deleteFile(core, caller, name, filename),
    deleteRelease: (name, version) => deleteRelease(core, caller, name, version),
    deleteProject: (name) => deleteProject(core, caller, name),
    setRole: (name, user, role) => setRole(core, caller, name, user, role),
    setOrganization: (name, organization) => setOrganization(core, caller, name, organization),
    setStatus: (name, status, reason) => setStatus(core, caller, name, status, reason),
    prune: (request) => prune(core, caller, request),
  };
}
