/** One thing that happened. The journal is the audit log, and the source of serials and freshness. */
export interface JournalEntry {
  /** From 1, rising in commit order. There may be gaps. */
  readonly position: number;
  readonly at: string;
  readonly action: string;
  /** The username behind it, or null for the host's own code. */
  readonly actor: string | null;
  /** The normalised name of the project it concerns, if any. */
  readonly project: string | null;
  /** Any JSON object. It comes back the same, down to the order of its keys. */
  readonly details: object;
}

/** An entry to append. Only a restore gives a position, always above every stored one. */
export interface NewJournalEntry extends Omit<JournalEntry, "position"> {
  readonly position?: number;
}

/** Selects one page of the journal. */
export interface JournalQuery {
  /** Only positions greater than this. */
  readonly after: number;
  readonly limit: number;
  /** Only entries about this project. */
  readonly project?: string;
}
