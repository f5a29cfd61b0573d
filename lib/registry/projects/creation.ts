import { randomUUID } from "node:crypto";
import type { Change, ProjectChange } from "../../storage/index.js";
import { type Caller, isOperator } from "../access/caller.js";
import { isGrantedPublisher } from "../access/grants.js";
import { isAllowed, requirePermission } from "../access/permissions.js";
import { findInSources } from "../catalog/source-project.js";
import { quote, RegistryError } from "../kernel/errors.js";
import { type Index, indexNamed } from "../kernel/deployment.js";
import { MAIN, qualified } from "../kernel/index-storage.js";
import { CLAIM, CLAIM_PREFIX } from "../upstream/claims.js";
import { upstreamsOf } from "../upstream/upstream.js";
import { type Holder, readHolders } from "./holders.js";

/**
 * The row of a new project. Its creator owns it, unless a grant let them in: then their rights must
 * end with the grant. `serial` is that of the name's tombstone, if any.
 */
export function newProjectRow(
  index: Index,
  { principal }: Caller,
  name: string,
  displayName: string,
  serial: number | null,
): ProjectChange["row"] {
  const isOwner = principal !== undefined && !isGrantedPublisher(index, principal, name);
  const roles = isOwner ? [{ user: principal.username, role: "Owner" as const }] : [];
  return { name, displayName, size: 0, id: randomUUID(), roles, bornAfter: serial ?? undefined };
}

/** What the commit that creates a project must expect and store, to hold its name against other indexes. */
export type NameTaking = Required<Pick<Change, "expect" | "putRecords">>;

/** Refuses a caller who may not create a project of this name. */
export async function requireMayCreate(
  index: Index,
  caller: Caller,
  name: string,
): Promise<NameTaking> {
  await requirePermission(index, caller, "publish", name);
  const { deployment } = index;
  const { claim, holders = [] } =
    deployment.indexes.size > 1 ? await readHolders(deployment, name) : {};
  const others = holders.filter((holder) => holder.index !== index.name);
  if (!isOperator(caller)) {
    for (const holder of others) await requireMayPublishIn(index, caller, holder);
    await requireHidesNothing(index, name, others);
  }
  if (deployment.indexes.size === 1) {
    return { expect: [], putRecords: [] };
  }

  const id = CLAIM_PREFIX + name;
  const indexes = [...new Set([...(claim?.value.indexes ?? []), index.name])];
  const claims = index.name !== MAIN && !index.overlays(name);
  return {
    expect: [
      { ...CLAIM.key(id), revision: claim?.revision ?? null },
      ...others.map(({ index: other, row }) => ({
        project: qualified(other, name),
        serial: row?.serial ?? null,
      })),
    ],
    putRecords: claims ? [CLAIM.record(id, { ...claim?.value, indexes })] : [],
  };
}

/** Only the user counts here. Their token may well be for another index than the holder. */
async function requireMayPublishIn(index: Index, caller: Caller, holder: Holder): Promise<void> {
  const { row } = holder;
  if (!row || row.deleted) return;
  if (await isAllowed({ ...index, name: holder.index }, caller, "publish", row)) return;
  throw new RegistryError(
    "forbidden",
    `The name ${quote(row.name)} belongs to a project in another index, and the user ${quote(caller.actor ?? "")} may not publish to it. Ask one of its owners for access.`,
  );
}

/** A project of ours hides a listed or public one of the same name from everybody. */
async function requireHidesNothing(
  index: Index,
  name: string,
  others: readonly Holder[],
): Promise<void> {
  const refuse = (where: string): never => {
    const message = `The name ${quote(name)} is served from ${where}. Only an operator may publish under it.`;
    throw new RegistryError("forbidden", message);
  };
  const { deployment } = index;
  const main = indexNamed(deployment, MAIN);
  if (await findInSources(main, name, { hurry: true })) refuse("a listed source");
  const live = others.filter(({ row }) => row && !row.deleted);
  const isPrivateAlready = live.some(({ isOverlay }) => !isOverlay);
  if (isPrivateAlready || index.overlays(name)) return;
  const admitting = upstreamsOf(deployment).find((upstream) => !upstream.barredBy(name));
  if (admitting && (live.length > 0 || (await admitting.hasServed(name)))) {
    refuse("the upstream index");
  }
}
