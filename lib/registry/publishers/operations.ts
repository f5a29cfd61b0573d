import { Type } from "@sinclair/typebox";
import { projectNameSchema } from "../../schemas/names.js";
import type { Publisher, PublisherInput } from "../../schemas/publisher.js";
import { type Project, type ProjectRow, timestamp } from "../../storage/index.js";
import {
  isAllowed,
  requireCredentials,
  requirePermission,
  requireTokenScope,
  requireWriter,
} from "../access.js";
import { actorOf, type Caller, isOperator } from "../caller.js";
import { projectKey, projectNotFound } from "../catalog.js";
import { adapterOf, type Core } from "../core.js";
import { quote, RegistryError } from "../errors.js";
import { inputCheck } from "../input.js";
import { ROW_ONLY } from "../projects/change-project.js";
import { transact } from "../transaction.js";
import { requireMayCreate } from "./activation.js";
import { issuersOf } from "./issuers.js";
import { foldCase, type JobRule } from "./job.js";
import {
  currentProjectId,
  describePublisher,
  isInForce,
  type PublisherDetails,
  publisherEvent,
  publisherIdOf,
  readPublishers,
  type StoredPublisher,
  storedPublisher,
  unchanged,
} from "./records.js";
import { ruleOf } from "./rule.js";

/** Events about trusted publishers. */
export interface PublisherEvents {
  publisherAdded: PublisherDetails;
  /** It has stopped being pending, or its first job has set its owner id. */
  publisherActivated: PublisherDetails;
  publisherRemoved: PublisherDetails;
  /** A job has exchanged its OIDC token. `user` is the label that its uploads will carry. */
  tokenMinted: { id: string; user: string; projects: string[]; expiresAt: string };
}

/** The CI workflows that may publish to projects and sign their attestations. */
export interface PublisherOperations {
  /**
   * Trusts a workflow with a project. If there is no such project the publisher is pending: its
   * first job creates the project, with the caller as Owner. Adding it again changes nothing.
   */
  add(project: string, publisher: PublisherInput): Promise<Publisher>;
  /** The publishers of one project, or all that the caller may manage, by project. */
  list(project?: string): Promise<Publisher[]>;
  /** Removes a publisher, and at once kills the tokens that its jobs hold for the project. */
  remove(project: string, id: string): Promise<void>;
}

const checkName = inputCheck("publisher", Type.Object({ project: projectNameSchema }));

/** Binds the publisher operations to a caller. */
export function publisherOperations(core: Core, caller: Caller): PublisherOperations {
  return {
    add: (project, publisher) => add(core, caller, project, publisher),
    list: (project) =>
      project === undefined ? listAll(core, caller) : list(core, caller, project),
    remove: (project, id) => remove(core, caller, project, id),
  };
}

async function add(
  core: Core,
  caller: Caller,
  givenName: string,
  input: PublisherInput,
): Promise<Publisher> {
  requireWriter(caller);
  const name = projectKey(checkName({ project: givenName }).project);
  const rule = ruleOf(input, issuersOf(core));
  const id = publisherIdOf(rule);

  return transact(core, caller, name, async (adapter) => {
    const project = await adapter.getProject(name, ROW_ONLY);
    if (await isHidden(core, caller, project)) throw projectNotFound(name);
    if (isLive(project)) await requirePermission(core, caller, "manage", project);
    else await requireMayCreate(core, caller, name);
    const records = await readPublishers(adapter, name);
    const inForce = records.filter((record) => isInForce(record, project));
    if (!isLive(project)) requireNoRival(caller, rule, inForce);
    const same = inForce.find(({ value }) => value.id === id)?.value;
    if (same && (rule.ownerId ?? same.ownerId) === same.ownerId) {
      return { result: describePublisher(same) };
    }
    if (same) {
      const message = `${name} has this publisher without that owner id. Remove ${id} first.`;
      throw new RegistryError("conflict", message);
    }

    const origin = {
      createdBy: actorOf(caller),
      createdAt: timestamp(),
      byOperator: isOperator(caller),
    };
    const projectId = currentProjectId(project);
    const added = storedPublisher({ id, project: name, projectId, ...rule, ...origin });
    const revision = records.find((record) => record.id === added.id)?.revision ?? null;
    return {
      result: describePublisher(added.value),
      change: {
        expect: [
          { project: name, serial: project?.serial ?? null },
          { ...unchanged(added), revision },
        ],
        putRecords: [added],
      },
      events: [publisherEvent("publisherAdded", added.value)],
    };
  });
}

async function list(core: Core, caller: Caller, givenName: string): Promise<Publisher[]> {
  requireCredentials(caller);
  const name = projectKey(givenName);
  const project = await adapterOf(core).getProject(name, ROW_ONLY);
  if (await isHidden(core, caller, project)) return [];
  if (isLive(project) && !(await isAllowed(core, caller, "manage", project))) {
    throw new RegistryError("forbidden", `Only those who manage ${name} may list its publishers.`);
  }
  return (await readPublishers(adapterOf(core), name))
    .filter((record) => concerns(caller, record, project))
    .map(({ value }) => describePublisher(value));
}

async function listAll(core: Core, caller: Caller): Promise<Publisher[]> {
  requireCredentials(caller);
  const adapter = adapterOf(core);
  const projects = new Map((await adapter.listProjects()).map((row) => [row.name, row]));
  const publishers: Publisher[] = [];
  for (const record of await readPublishers(adapter)) {
    const project = projects.get(record.value.project);
    if (!concerns(caller, record, project)) continue;
    if (isLive(project) && !(await mayManage(core, caller, project))) continue;
    publishers.push(describePublisher(record.value));
  }
  return publishers;
}

async function remove(core: Core, caller: Caller, givenName: string, id: string): Promise<void> {
  requireWriter(caller);
  const name = projectKey(givenName);
  await transact(core, caller, name, async (adapter) => {
    const project = await adapter.getProject(name, ROW_ONLY);
    const hidden = await isHidden(core, caller, project);
    if (isLive(project) && !hidden) await requirePermission(core, caller, "manage", project);
    else requireTokenScope(caller, name);
    const record = (await readPublishers(adapter, name)).find(({ value }) => value.id === id);
    if (hidden || record === undefined || !concerns(caller, record, project)) {
      const message = `${name} has no publisher with the id ${quote(String(id))}. List them for ids.`;
      throw new RegistryError("not_found", message);
    }
    return {
      result: undefined,
      change: {
        expect: [{ project: name, serial: project?.serial ?? null }, unchanged(record)],
        deleteRecords: [{ kind: record.kind, id: record.id }],
      },
      events: [publisherEvent("publisherRemoved", record.value)],
    };
  });
}

/** A project that the caller may not read must answer as an unknown name does. */
async function isHidden(core: Core, caller: Caller, project?: Project): Promise<boolean> {
  return isLive(project) && !(await isAllowed(core, caller, "read", project));
}

async function mayManage(core: Core, caller: Caller, project: ProjectRow): Promise<boolean> {
  return (
    (await isAllowed(core, caller, "read", project)) && isAllowed(core, caller, "manage", project)
  );
}

/** A pending publisher is the business of its registrant and of operators alone. */
function concerns(caller: Caller, record: StoredPublisher, project?: ProjectRow): boolean {
  if (!isInForce(record, project)) return false;
  return isLive(project) || isOperator(caller) || record.value.createdBy === actorOf(caller);
}

/** Or one user's CI job could end up creating a project that another user owns. */
function requireNoRival(caller: Caller, rule: JobRule, pending: readonly StoredPublisher[]): void {
  const isRival = ({ value }: StoredPublisher): boolean =>
    value.createdBy !== actorOf(caller) &&
    value.issuer === rule.issuer &&
    foldCase(value.repository) === foldCase(rule.repository);
  if (!pending.some(isRival)) return;
  throw new RegistryError(
    "conflict",
    `Somebody else has a pending publisher for this name from ${rule.repository}. They or an operator can remove it.`,
  );
}

function isLive<Row extends ProjectRow>(
  project: Row | undefined,
): project is Row & { deleted?: false } {
  return project !== undefined && !project.deleted;
}
