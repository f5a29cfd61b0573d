import { RecordKind } from "../../../kernel/record-kind.js";

/**
 * Marks an advisory, by its id, as one that a sync brought. `listed` is the time of the line in the
 * folder's list that we have caught up with, or 0.
 */
export const SYNCED = new RecordKind<{ listed: number }>("advisory-synced", {
  backup: "bookkeeping",
  cache: "never",
});

/** The folder's URL as it may be shown: with a final slash, and without credentials. */
export function shownUrl(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname.replace(/\/?$/, "/");
}
