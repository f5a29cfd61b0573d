import { LRUCache } from "lru-cache";
import type { Adapter } from "../../storage/index.js";
import type { Logger } from "../kernel/host.js";
import { DAY_MS, dayOf } from "./days.js";
import { type Installer, LONGEST_USER_AGENT, readInstaller } from "./installer.js";
import { addTally, type Holder, type Row, type Tally } from "./rows.js";
import { type Batch, sleep, Writer } from "./writer.js";

/** A request for a distribution, or for a part of one. */
export interface Fetch extends Omit<Row, "day" | "tallies">, Pick<Tally, "index" | "filename"> {
  readonly holder: Holder;
  readonly userAgent: string;
}

/** Longer would save writes, but a download must show within 10 seconds. */
const GATHERING_MS = 4000;
const ROWS_IN_BATCH = 100;
/** Past this many tallies in memory, about 20 MB, fetches that would need another are dropped. */
const MOST_WAITING = 25_000;
const KNOWN_USER_AGENTS = 200;
const WARN_EVERY_MS = 60_000;
/** How long closing goes on trying while storage fails. */
const CLOSING_PATIENCE_MS = 1000;

/** Counts fetches in memory, and writes them in the background. Noting one never fails or waits. */
export class Recorder {
  readonly #writer: Writer;
  readonly #installers = new LRUCache<string, Installer>({ max: KNOWN_USER_AGENTS });
  readonly #closing = new AbortController();
  /** In the order in which they were begun. */
  readonly #rows = new Map<string, Row>();
  /** It has left `#rows`, and is not known to be stored yet. */
  #batch: Batch | undefined;
  #batches = 0;
  #tallies = 0;
  #dropped = 0;
  #warnedAt = -Infinity;
  #isGathering = false;
  #running: Promise<unknown> = Promise.resolve();
  #next: Promise<boolean> | undefined;
  #closed: Promise<void> | undefined;

  constructor(
    adapter: Adapter,
    private readonly logger: Logger,
  ) {
    this.#writer = new Writer(adapter);
  }

  /** Notes that bytes are on their way. Call the result once all of the file has gone. */
  begin(fetch: Fetch): () => void {
    const now = Date.now();
    const { project, release, tokenId, user, index, filename } = fetch;
    const key = `${Math.floor(now / DAY_MS)} ${project} ${release} ${tokenId} ${user ?? ""}`;
    const { installer, installerVersion, ci } = this.#installerOf(fetch.userAgent);
    const { heldIn, isUpstream, projectId } = fetch.holder;
    const note = (begun: number, whole: number): void =>
      this.#add(key, fetch, {
        index,
        filename,
        heldIn,
        isUpstream,
        projectId,
        installer,
        installerVersion,
        ci,
        begun,
        whole,
        firstAt: now,
        lastAt: now,
      });
    note(1, 0);
    return () => note(0, 1);
  }

  /** Writes all that was noted before this call, and says whether that worked. It never rejects. */
  flush(): Promise<boolean> {
    return (this.#next ??= this.#running.then<boolean>(() => {
      this.#next = undefined;
      return (this.#running = this.#writeWaiting());
    }));
  }

  /** Writes what is waiting, and stops the timer. */
  close(): Promise<void> {
    this.#closing.abort();
    return (this.#closed ??= this.#writeLast());
  }

  async #writeLast(): Promise<void> {
    const deadline = performance.now() + CLOSING_PATIENCE_MS;
    while (!(await this.flush())) {
      if (performance.now() > deadline) {
        const rows = this.#rows.size + (this.#batch?.rows.length ?? 0);
        return this.logger.error({ rows }, "the last downloads were lost, as storage is failing");
      }
      await sleep(CLOSING_PATIENCE_MS / 4);
    }
  }

  #installerOf(userAgent: string): Installer {
    let known = this.#installers.get(userAgent);
    if (known !== undefined) return known;
    known = readInstaller(userAgent);
    if (userAgent.length <= LONGEST_USER_AGENT) this.#installers.set(userAgent, known);
    return known;
  }

  #add(key: string, { project, release, user, tokenId }: Fetch, tally: Tally): void {
    const row = this.#rows.get(key) ?? {
      project,
      release,
      day: dayOf(tally.firstAt),
      user,
      tokenId,
      tallies: [],
    };
    if (addTally(row.tallies, tally)) {
      if (this.#tallies >= MOST_WAITING) {
        row.tallies.pop();
        this.#dropped += tally.begun;
        return;
      }
      this.#tallies += 1;
      this.#rows.set(key, row);
    }
    if (!this.#isGathering) void this.#gather();
  }

  /** Its timer keeps no process alive, and runs only while something is waiting. */
  async #gather(): Promise<void> {
    this.#isGathering = true;
    const options = { ref: false, signal: this.#closing.signal };
    while (this.#tallies > 0 && (await sleep(GATHERING_MS, true, options).catch(() => false))) {
      await this.flush();
    }
    this.#isGathering = false;
  }

  async #writeWaiting(): Promise<boolean> {
    try {
      // Rows that are begun meanwhile wait for the next turn, or steady load would never let it end.
      for (let left = this.#rows.size; this.#batch || left > 0;) {
        if (this.#batch === undefined) {
          this.#batch = this.#takeBatch(Math.min(left, ROWS_IN_BATCH));
          left -= ROWS_IN_BATCH;
        }
        await this.#writer.write(this.#batch);
        for (const { tallies } of this.#batch.rows) this.#tallies -= tallies.length;
        this.#batch = undefined;
      }
      if (this.#dropped > 0)
        this.#warn({}, "some downloads were not recorded: too many came at once");
      return true;
    } catch (err) {
      this.#warn({ err }, "downloads could not be recorded, and are waiting in memory");
      return false;
    }
  }

  #warn(fields: object, message: string): void {
    if (Math.abs(Date.now() - this.#warnedAt) < WARN_EVERY_MS) return;
    this.#warnedAt = Date.now();
    this.logger.warn({ ...fields, dropped: this.#dropped }, message);
    this.#dropped = 0;
  }

  #takeBatch(size: number): Batch {
    const rows: Row[] = [];
    for (const [key, row] of this.#rows) {
      this.#rows.delete(key);
      if (rows.push(row) === size) break;
    }
    return { number: (this.#batches += 1), rows };
  }
}
