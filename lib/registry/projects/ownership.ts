import { Type } from "@sinclair/typebox";
import { organizationRequestSchema, roleSchema } from "../../schemas/manage.js";
import { usernameSchema } from "../../schemas/names.js";
import type { ProjectRow, Role, RoleGrant } from "../../storage/index.js";
import type { Caller } from "../caller.js";
import type { Core } from "../core.js";
import { quote, RegistryError } from "../errors.js";
import { inputCheck } from "../input.js";
import { compareText } from "../project-view.js";
import { changeProject, ROW_ONLY } from "./change-project.js";

const checkGrant = inputCheck("role", Type.Object({ user: usernameSchema, role: roleSchema }));
const checkOrganization = inputCheck("organization", organizationRequestSchema);

/** A project's roles: Owners first, then by username, whatever its case. */
export function sortedRoles({ roles = [] }: ProjectRow): RoleGrant[] {
  const order = (a: RoleGrant, b: RoleGrant): number =>
    Number(isOwner(b)) - Number(isOwner(a)) ||
    compareText(a.user.toLowerCase(), b.user.toLowerCase()) ||
    compareText(a.user, b.user);
  return roles.map(({ role, user }) => ({ role, user })).sort(order);
}

/** Gives a user a role, or with null takes theirs away. The last Owner cannot be lost. */
export async function setRole(
  core: Core,
  caller: Caller,
  name: string,
  user: string,
  role: Role | null,
): Promise<void> {
  // Whatever name a host has given a role to, it can be taken away.
  if (role !== null) checkGrant({ user, role });
  await changeProject(
    core,
    caller,
    name,
    ({ name: project, roles: before = [] }) => {
      if ((before.find((grant) => grant.user === user)?.role ?? null) === role) return undefined;
      const roles = before.filter((grant) => grant.user !== user);
      if (role !== null) roles.push({ user, role });
      if (before.some(isOwner) && !roles.some(isOwner)) {
        throw new RegistryError(
          "conflict",
          `${quote(user)} is the last Owner of ${project}. Add another Owner first.`,
        );
      }
      return {
        row: { roles },
        events: [{ action: "roleChanged", project, details: { user, role } }],
      };
    },
    ROW_ONLY,
  );
}

/** Sets the slug of the organisation that a project belongs to, or with null clears it. */
export async function setOrganization(
  core: Core,
  caller: Caller,
  name: string,
  organization: string | null,
): Promise<void> {
  checkOrganization({ organization });
  await changeProject(
    core,
    caller,
    name,
    (project) => {
      if ((project.organization ?? null) === organization) return undefined;
      return {
        row: { organization: organization ?? undefined },
        events: [
          { action: "organizationChanged", project: project.name, details: { organization } },
        ],
      };
    },
    ROW_ONLY,
  );
}

function isOwner({ role }: RoleGrant): boolean {
  return role === "Owner";
}
