import type { JournalEntry, JournalQuery, NewJournalEntry } from "../../lib/storage/index.js";
import { firstIndex } from "./search.js";

/** The journal in order of position, whole and by project. */
export class Journal {
  readonly #entries: JournalEntry[] = [];
  readonly #byProject = new Map<string, JournalEntry[]>();

  get lastPosition(): number {
    return this.#entries.at(-1)?.position ?? 0;
  }

  read({ after, limit, project }: JournalQuery): JournalEntry[] {
    const entries = project === undefined ? this.#entries : (this.#byProject.get(project) ?? []);
    const start = firstIndex(entries, ({ position }) => position > after);
    return entries.slice(start, start + limit);
  }

  /** Returns the position that the entry got. */
  append(given: NewJournalEntry): number {
    const entry = Object.freeze({ position: this.lastPosition + 1, ...given });
    this.#entries.push(entry);
    if (entry.project !== null) {
      const entries = this.#byProject.get(entry.project) ?? [];
      entries.push(entry);
      this.#byProject.set(entry.project, entries);
    }
    return entry.position;
  }
}
