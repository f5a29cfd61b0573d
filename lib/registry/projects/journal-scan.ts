import type { Adapter, JournalEntry } from "../../storage/index.js";
import { giveWay } from "../kernel/slices.js";

/** A stretch of the journal, and which of its entries are wanted. */
export interface Scan {
  /** Only positions between these two, and neither of them. */
  readonly after: number;
  readonly before: number;
  readonly project: string | undefined;
  readonly limit: number;
  isWanted(entry: JournalEntry): boolean;
}

const LARGEST_PAGE = 1000;

/** Yields the wanted entries, oldest first. It reads `limit` at first, and more at a time after that. */
export async function* oldestFirst(adapter: Adapter, scan: Scan): AsyncGenerator<JournalEntry> {
  const { before, project } = scan;
  for (let { after, limit } = scan; after + 1 < before; limit = LARGEST_PAGE) {
    const page = await adapter.readJournal({ after, limit, project });
    yield* page.filter((entry) => entry.position < before && scan.isWanted(entry));
    if (page.length < limit) return;
    after = page.at(-1)?.position ?? after;
    await giveWay();
  }
}

/**
 * The last `limit` wanted entries, newest first. Storage reads only forwards, so this reads windows
 * back from the end, each twice as wide as the last.
 */
export async function newestFirst(adapter: Adapter, scan: Scan): Promise<JournalEntry[]> {
  const found: JournalEntry[] = [];
  let { before, limit: width } = scan;
  while (before > scan.after + 1 && found.length < scan.limit) {
    const after = Math.max(scan.after, before - 1 - width);
    const room = scan.limit - found.length;
    const limit = Math.min(width, LARGEST_PAGE);
    const last: JournalEntry[] = [];
    for await (const entry of oldestFirst(adapter, { ...scan, after, before, limit })) {
      if (last.push(entry) > room) last.shift();
    }
    found.push(...last.reverse());
    [before, width] = [after + 1, 2 * width];
  }
  return found;
}
