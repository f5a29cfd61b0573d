/** Names a record. Both parts are printable ASCII, compared byte by byte. */
export interface RecordKey {
  /** At most 32 characters, such as `token`. */
  readonly kind: string;
  /** At most 1,024 characters. */
  readonly id: string;
}

/** Anything else the registry keeps: tokens, observations, advisories and the like. */
export interface StoredRecord extends RecordKey {
  /** Chosen afresh by the writer for each write, at most 64 characters, and stored as given. */
  readonly revision: string;
  /** Any JSON object, up to 8 MiB. It comes back the same, down to the order of its keys. */
  readonly value: object;
}

/** Selects one page of the records of a kind. */
export interface RecordQuery {
  readonly kind: string;
  /** Only ids that start with this literal text: `%` and `_` are no wildcards. */
  readonly prefix?: string;
  /** Only ids greater than this: the last id of the previous page. */
  readonly after?: string;
  readonly limit: number;
}
