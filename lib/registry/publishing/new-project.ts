import { randomUUID } from "node:crypto";
import type { ProjectChange } from "../../storage/index.js";
import type { Caller } from "../caller.js";

/** The row of a project that its creator owns. `serial` is that of the name's tombstone, if any. */
export function newProjectRow(
  { principal }: Caller,
  name: string,
  displayName: string,
  serial: number | null,
): ProjectChange["row"] {
  const roles = principal ? [{ user: principal.username, role: "Owner" as const }] : [];
  return { name, displayName, size: 0, id: randomUUID(), roles, bornAfter: serial ?? undefined };
}
