import type { Outcome, Source } from "./attempt.js";
import { Thread, tooBusy } from "./thread.js";

interface Job {
  readonly source: Source;
  readonly resolve: (outcome: Outcome) => void;
  readonly reject: (error: unknown) => void;
}

/** A thread and its queue. The shortest text goes first, and a full queue refuses the longest. */
class Lane {
  readonly #thread = new Thread();
  readonly #waiting: Job[] = [];
  #isWorking = false;

  constructor(private readonly limits: { milliseconds: number; waiting: number }) {}

  render(source: Source): Promise<Outcome> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ source, resolve, reject });
      this.#waiting.sort((a, b) => a.source.text.length - b.source.text.length);
      if (this.#waiting.length > this.limits.waiting) this.#waiting.pop()?.reject(tooBusy());
      if (!this.#isWorking) void this.#work();
    });
  }

  async #work(): Promise<void> {
    const { milliseconds } = this.limits;
    this.#isWorking = true;
    for (let job = this.#waiting.shift(); job; job = this.#waiting.shift()) {
      await this.#thread.attempt({ ...job.source, milliseconds }).then(job.resolve, job.reject);
    }
    this.#isWorking = false;
  }
}

// Real descriptions end in the quick lane, so they never wait behind the slow lane's crafted ones.
const quick = new Lane({ milliseconds: 100, waiting: 300 });
const slow = new Lane({ milliseconds: 1000, waiting: 30 });

/** Renders a description off the main thread. */
export async function render(source: Source): Promise<Outcome> {
  const outcome = await quick.render(source);
  return outcome === "out of time" ? slow.render(source) : outcome;
}
