import type { ListedFile } from "./listed-file.js";

/**
 * How many inspections may be running when one more starts. Files that a request waits for have
 * room of their own, and small ones more still, so a few huge wheels hold up nobody else.
 */
const ROOM = { background: 4, askedLarge: 8, askedSmall: 16 };
const LARGE_FILE_BYTES = 32 * 2 ** 20;

type Lane = keyof typeof ROOM;

interface Job {
  readonly file: ListedFile;
  readonly ended: Promise<void>;
  readonly end: () => void;
  started: boolean;
}

/** Inspects files a few at a time, the most recently asked for first. */
export class InspectionQueue {
  readonly #jobs = new Map<ListedFile, Job>();
  /** Stacks. A job that was asked for is on two, and is passed over on the second. */
  readonly #lanes: Record<Lane, Job[]> = { askedSmall: [], askedLarge: [], background: [] };
  readonly #asked = new WeakSet<Job>();
  #running = 0;
  #isFailing = false;

  /** @param onFailure Hears, once an outage, why all waiting files were dropped. They can be added again. */
  constructor(
    private readonly inspect: (file: ListedFile) => Promise<void>,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  add(file: ListedFile): void {
    if (this.#jobs.has(file)) return;
    this.#lanes.background.push(this.#jobFor(file));
    this.#startJobs();
  }

  /** Moves a file to the front. Resolves when its inspection has ended, well or not. */
  ask(file: ListedFile): Promise<void> {
    const job = this.#jobFor(file);
    if (!this.#asked.has(job)) {
      this.#asked.add(job);
      this.#lanes[file.object.size > LARGE_FILE_BYTES ? "askedLarge" : "askedSmall"].push(job);
      this.#startJobs();
    }
    return job.ended;
  }

  /** Drops the files that wait, and resolves when the others have ended. */
  async clear(): Promise<void> {
    for (const lane of Object.values(this.#lanes)) lane.length = 0;
    for (const job of this.#jobs.values()) if (!job.started) job.end();
    await Promise.all(Array.from(this.#jobs.values(), (job) => job.ended));
  }

  #jobFor(file: ListedFile): Job {
    const known = this.#jobs.get(file);
    if (known) return known;
    let resolve: () => void;
    const ended = new Promise<void>((settle) => (resolve = settle));
    const end = (): void => {
      this.#jobs.delete(file);
      resolve();
    };
    const job = { file, ended, end, started: false };
    this.#jobs.set(file, job);
    return job;
  }

  #startJobs(): void {
    for (const lane of ["askedLarge", "askedSmall", "background"] as const) {
      while (this.#running < ROOM[lane]) {
        const job = this.#lanes[lane].pop();
        if (job === undefined) break;
        if (!job.started) void this.#run(job);
      }
    }
  }

  async #run(job: Job): Promise<void> {
    job.started = true;
    this.#running++;
    try {
      await this.inspect(job.file);
      this.#isFailing = false;
    } catch (error) {
      void this.clear();
      if (!this.#isFailing) this.onFailure(error);
      this.#isFailing = true;
    } finally {
      this.#running--;
      job.end();
      this.#startJobs();
    }
  }
}
