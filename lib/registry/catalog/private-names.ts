import type { Adapter, ProjectRow } from "../../storage/index.js";
import { type Deployment, indexNamed } from "../kernel/deployment.js";
import { privateNameKey } from "../kernel/freshness.js";
import { MAIN } from "../kernel/index-storage.js";
import { RecordKind } from "../kernel/record-kind.js";
import { ROW_ONLY } from "../kernel/releases.js";
import { claimantsOf, readClaim } from "../upstream/claims.js";
import type { Reader } from "./reader.js";
import { findStored } from "./stored-project.js";

/** Says that the tombstone in `main` with this serial no longer keeps its name private. */
export const FORGOTTEN = new RecordKind<{ serial: number }>("forgotten", {
  backup: "project",
  cache: { topic: "names", outdatedBy: ["forgotten"] },
});

/** The id of a name's {@link FORGOTTEN} record. */
export const forgottenId = (name: string): string => `${name}/tombstone`;

/** Whether a row of `main` is a tombstone that an operator has had forgotten. */
export async function isForgotten(adapter: Adapter, row: ProjectRow): Promise<boolean> {
  if (!row.deleted) return false;
  return (await FORGOTTEN.get(adapter, forgottenId(row.name)))?.value.serial === row.serial;
}

/** What keeps a name from every upstream, in words: the indexes and sources that hold or held it. */
export async function keepersOf(deployment: Deployment, name: string): Promise<string[]> {
  const { adapter } = deployment;
  if (adapter === undefined) return [];
  const [row, claim] = await Promise.all([
    adapter.getProject(name, ROW_ONLY),
    readClaim(adapter, name),
  ]);
  const isInMain =
    row && !indexNamed(deployment, MAIN).overlays(name) && !(await isForgotten(adapter, row));
  return [...(isInMain ? [MAIN] : []), ...claimantsOf(deployment, name, claim?.value)];
}

/** Whether a name must never be asked upstream, from any index. */
export async function isPrivateName({ index, cache }: Reader, name: string): Promise<boolean> {
  const { deployment } = index;
  // A single index has just looked in its own storage, and the upstream minds claims by itself.
  const isAlone = deployment.indexes.size === 1;
  if (isAlone && !(await findStored(cache, index, name, { inPart: true }))) return false;
  return cache.get({
    key: privateNameKey(name),
    load: async () => (await keepersOf(deployment, name)).length > 0,
    sizeOf: () => 0,
  });
}
