import type { ProjectRow, Role, RoleGrant } from "../storage/index.js";
import { type Awaitable, type Caller, isOperator, mintingOf, type Principal } from "./caller.js";
import type { Core } from "./core.js";
import { quote, RegistryError } from "./errors.js";
import { failedCaveat } from "./tokens/caveats.js";
import type { Grant } from "./tokens/token-record.js";

/** What a caller may be allowed to do with a project. */
export type Action = "read" | "publish" | "manage";

/** What `authorize` is told about a project. */
export interface ProjectFacts {
  /** The normalised name. */
  readonly name: string;
  /** False when the question is whether the caller may create it. */
  readonly exists: boolean;
  readonly roles: readonly RoleGrant[];
  readonly organization: string | null;
}

/**
 * The host's decision on an action, or `undefined` to leave it to the roles. The principal is
 * `undefined` for an anonymous reader of a public index. Operators are not asked about.
 */
export type Authorize = (
  principal: Principal | undefined,
  action: Action,
  project: ProjectFacts,
) => Awaitable<boolean | undefined>;

/** A project's row, or just the name of one that does not exist. */
export type Target = ProjectRow | string;

const ROLES_THAT_MAY: Record<Exclude<Action, "read">, readonly Role[]> = {
  publish: ["Owner", "Maintainer"],
  manage: ["Owner"],
};

/** Refuses a caller who is neither a user nor the host. */
export function requireCredentials(caller: Caller): void {
  if (caller.principal !== undefined || caller.isHost) return;
  if (mintingOf(caller)) {
    const message = "A trusted publisher's token only uploads and reads. Use a user's API token.";
    throw new RegistryError("forbidden", message);
  }
  throw new RegistryError(
    "unauthenticated",
    "This needs credentials. Send an API token as a Bearer token, or as the password of the user __token__.",
  );
}

/** Refuses an anonymous caller when reading is closed. */
export function requireReader(core: Core, caller: Caller): void {
  if (isClosed(core) && !mintingOf(caller)) requireCredentials(caller);
}

/** Whether an answer may depend on who asks, so that no shared cache may keep it. */
export function readsArePrivate({ settings: { access } }: Core): boolean {
  return access?.read === "authenticated" || access?.authorize !== undefined;
}

/** Whether the caller reads every project, so that nothing needs asking about each. */
export function readsEverything(core: Core, caller: Caller): boolean {
  if (isClosed(core) && mintingOf(caller)) return false;
  return core.settings.access?.authorize === undefined || isOperator(caller);
}

/** Whether the caller's user may do something with a project. Their token may still forbid it. */
export async function isAllowed(
  core: Core,
  caller: Caller,
  action: Action,
  target: Target,
): Promise<boolean> {
  if (isOperator(caller)) return true;
  if (mintingOf(caller)) {
    if (grantFor(caller, target)) return action !== "manage";
    // Outside its own projects, a job may do what an anonymous caller may.
    if (action !== "read" || isClosed(core)) return false;
  }
  const project = factsOf(target);
  const verdict = await core.settings.access?.authorize?.(caller.principal, action, project);
  if (verdict !== undefined) return verdict === true;
  if (action === "read" || !project.exists) return true;
  const grant = project.roles.find(({ user }) => user === caller.principal?.username);
  return grant !== undefined && ROLES_THAT_MAY[action].includes(grant.role);
}

/** Refuses a caller who can write nothing at all. */
export function requireWriter(caller: Caller): void {
  requireCredentials(caller);
  if (caller.token?.record.readOnly) {
    throw new RegistryError("forbidden", "This token is read-only. Use one that may write.");
  }
}

/** Refuses a caller who can upload nothing at all. */
export function requireUploader(caller: Caller): void {
  if (!mintingOf(caller)) requireWriter(caller);
}

/** What lets a trusted publisher's job into a project, if anything does. */
export function grantFor(
  caller: Caller,
  target: Pick<ProjectRow, "name" | "id"> | string,
): Grant | undefined {
  if (typeof target === "string") return undefined;
  return mintingOf(caller)?.grants.find(
    ({ project, projectId }) => project === target.name && projectId === target.id,
  );
}

/** Refuses a write that the caller's token does not cover. No target means the index as a whole. */
export function requireTokenScope(caller: Caller, target?: Target): void {
  requireWriter(caller);
  requireCoverage(caller, target);
}

/** Refuses a write to a project unless both the caller's token and their user may make it. */
export async function requirePermission(
  core: Core,
  caller: Caller,
  action: Exclude<Action, "read">,
  target: Target,
): Promise<void> {
  if (action === "publish") requireUploader(caller);
  else requireWriter(caller);
  requireCoverage(caller, target);
  if (await isAllowed(core, caller, action, target)) return;
  const { name, exists } = factsOf(target);
  const verb = !exists ? "create" : action === "publish" ? "publish to" : "manage";
  throw new RegistryError(
    "forbidden",
    `The user ${quote(caller.principal?.username ?? "")} may not ${verb} the project ${quote(name)}. ` +
      `Ask ${exists ? "one of its owners" : "an operator"} for access.`,
  );
}

/** Refuses anyone but an operator. `what` completes "Only an operator may ...". */
export function requireOperator(caller: Caller, what: string): void {
  requireCredentials(caller);
  if (!isOperator(caller)) throw new RegistryError("forbidden", `Only an operator may ${what}.`);
}

function requireCoverage(caller: Caller, target?: Target): void {
  if (caller.token === undefined) return;
  const project = typeof target === "string" ? { name: target } : (target ?? null);
  const { caveats, context } = caller.token;
  const isGranted = !mintingOf(caller) || (target !== undefined && grantFor(caller, target));
  if (isGranted && failedCaveat(caveats, { ...context, project }) === undefined) return;
  const what = project ? `the project ${quote(project.name)}` : "this";
  throw new RegistryError(
    "forbidden",
    `This token is limited to certain projects and does not cover ${what}. Use one that does.`,
  );
}

function isClosed(core: Core): boolean {
  return core.settings.access?.read === "authenticated";
}

function factsOf(target: Target): ProjectFacts {
  if (typeof target === "string") {
    return { name: target, exists: false, roles: [], organization: null };
  }
  // Copies, because the row may be the cache's own and the hook is the host's code.
  const roles = (target.roles ?? []).map((grant) => ({ ...grant }));
  return { name: target.name, exists: true, roles, organization: target.organization ?? null };
}
