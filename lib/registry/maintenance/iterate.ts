import type { Adapter, JournalEntry } from "../../storage/index.js";

const WORKERS = 8;
const PAGE_SIZE = 500;

/** Runs a few tasks at a time. After a failure it starts no more, and waits for those running. */
export async function inParallel<T>(
  items: Iterable<T> | AsyncIterable<T>,
  task: (item: T) => Promise<void>,
): Promise<void> {
  const queue = (async function* () {
    yield* items;
  })();
  const workers = Array.from({ length: WORKERS }, async () => {
    for await (const item of queue) await task(item);
  });
  await Promise.allSettled(workers);
  await Promise.all(workers);
}

/** Yields the journal's entries above one position, up to and including another. */
export async function* eachEntry(
  storage: Adapter,
  after: number,
  last: number,
): AsyncGenerator<JournalEntry> {
  while (after < last) {
    const page = await storage.readJournal({ after, limit: PAGE_SIZE });
    yield* page.filter(({ position }) => position <= last);
    after = page.at(-1)?.position ?? last;
  }
}
