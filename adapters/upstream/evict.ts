import { FILE_PREFIX } from "./file-cache.js";
import { DOCUMENT_PREFIX } from "./resources.js";
import type { Item, Shelf } from "./shelf.js";

/** Which cached files to remove, and whether to really do so. */
export interface Eviction {
  readonly olderThanDays?: number;
  readonly maxBytes?: number;
  readonly apply?: boolean;
}

/** What was removed, or would be, and what stays. */
export interface Evicted {
  readonly applied: boolean;
  readonly evicted: readonly { project: string; filename: string; size: number }[];
  readonly evictedBytes: number;
  readonly keptBytes: number;
}

const DAY_MS = 86_400_000;

/**
 * Removes files and JSON documents, the least recently used first. Pages stay: they tell which
 * names we have served and when we first saw each file.
 */
export async function evict(
  shelf: Shelf,
  { olderThanDays = Infinity, maxBytes = Infinity, apply = false }: Eviction,
): Promise<Evicted> {
  const items: Item<{ filename?: string }>[] = [];
  for (const prefix of [FILE_PREFIX, DOCUMENT_PREFIX]) {
    for await (const item of shelf.list<{ filename?: string }>(prefix)) items.push(item);
  }
  items.sort((a, b) => a.value.usedAt - b.value.usedAt);

  const cutoff = Date.now() - olderThanDays * DAY_MS;
  const totalBytes = items.reduce((sum, { value }) => sum + value.size, 0);
  const evicted: Evicted["evicted"][number][] = [];
  let keptBytes = totalBytes;
  for (const item of items) {
    const { project, size, usedAt } = item.value;
    if (usedAt > cutoff && keptBytes <= maxBytes) break;
    if (apply && !(await shelf.remove(item))) continue;
    const filename = item.value.filename ?? `${item.id.slice(DOCUMENT_PREFIX.length)}/json`;
    evicted.push({ project, filename, size });
    keptBytes -= size;
  }
  return { applied: apply, evicted, evictedBytes: totalBytes - keptBytes, keptBytes };
}
