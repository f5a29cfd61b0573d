/** Every kind of record that the registry keeps. A backup holds them all. */
export const RECORD_KINDS = [
  "advisory",
  "advisory-index",
  "deleted-file",
  "observation",
  "oidc-use",
  "publisher",
  "setting",
  "token",
  "token-use",
  "upstream",
] as const;

/** One of {@link RECORD_KINDS}. */
export type RecordKind = (typeof RECORD_KINDS)[number];
