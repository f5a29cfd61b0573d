/** However many requests meet a replaced object, they cause at most one listing a second. */
const SHORTEST_PAUSE_MS = 1000;

/** Runs a listing on first use and then again after each pause, never two at once. */
export class Refresher {
  #running: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #dueAt = 0;
  #hasSucceeded = false;
  #stopped = false;

  /** @param onFailure Hears of the failures that no caller does. */
  constructor(
    private readonly list: () => Promise<void>,
    private readonly pauseMs: number,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  /** Waits for the first listing. If that fails it rejects, and the next call tries again. */
  async ready(): Promise<void> {
    if (!this.#hasSucceeded) await this.refresh();
  }

  /** Lists now, or joins the listing under way. */
  refresh(): Promise<void> {
    return (this.#running ??= this.#run());
  }

  /** Brings the next listing forward. */
  hasten(): void {
    if (this.#dueAt > performance.now() + SHORTEST_PAUSE_MS) this.#schedule(SHORTEST_PAUSE_MS);
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  async #run(): Promise<void> {
    try {
      await this.list();
      this.#hasSucceeded = true;
    } finally {
      this.#running = undefined;
      if (this.#hasSucceeded) this.#schedule(this.pauseMs);
    }
  }

  #schedule(delayMs: number): void {
    clearTimeout(this.#timer);
    if (this.#stopped) return;
    this.#dueAt = performance.now() + delayMs;
    this.#timer = setTimeout(() => void this.refresh().catch(this.onFailure), delayMs).unref();
  }
}
