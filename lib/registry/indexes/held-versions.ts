import type { Explanation } from "../../schemas/indexes.js";
import type { Catalog } from "../catalog/catalog.js";
import { youngFilesOf } from "../catalog/held-back.js";
import { verdictOn } from "../catalog/screening.js";

type Held = Explanation["held"][number];

/** The versions of a served project whose files policy or the minimum age holds back, and why. */
export async function heldVersions(catalog: Catalog, name: string): Promise<Held[]> {
  const view = await catalog.project(name, { hurry: true });
  const held = new Map<string, Held>();
  const add = (version: string, filename: string, by: string, reason: string): void => {
    const key = `${version} ${by}`;
    const entry = held.get(key) ?? { version, files: [], by, reason };
    held.set(key, entry);
    entry.files.push(filename);
  };
  for (const { version, files } of await (await view.contents()).releases()) {
    for (const file of files) {
      const block = verdictOn(file);
      if (block) add(version, file.filename, block.by, block.reason);
    }
  }
  for (const { version, filename, reason } of await youngFilesOf(view)) {
    add(version, filename, "minimumAgeDays", reason);
  }
  return [...held.values()];
}
