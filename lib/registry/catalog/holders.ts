import { mayEnter } from "../access/permissions.js";
import { findHeld } from "./lookup.js";
import { isPrivateName } from "./private-names.js";
import type { ProjectView } from "./project-view.js";
import { mayRead, type Reader } from "./reader.js";

/**
 * What the caller may read of a private name in any index, tombstones included. For a public name
 * that is an empty list, and for one that they may not know of, `undefined`. No upstream is asked.
 */
export async function readableHolders(
  reader: Reader,
  name: string,
): Promise<ProjectView[] | undefined> {
  const { index: asked, caller } = reader;
  const readable: ProjectView[] = [];
  let isPrivate = await isPrivateName(reader, name);
  for (const index of asked.deployment.indexes.values()) {
    if (!isPrivate && index.sources.length === 0) continue;
    const view = await findHeld(reader, index, name, { hurry: true, inPart: true });
    isPrivate ||= view?.origin === "source";
    if (!view || !isPrivate || !mayEnter(index, caller)) continue;
    if (await mayRead(reader, index, view.row)) readable.push(view);
  }
  if (isPrivate) return readable.length > 0 ? readable : undefined;
  const row = { name, displayName: name, serial: 0, size: 0 };
  return (await mayRead(reader, asked, row)) ? [] : undefined;
}
