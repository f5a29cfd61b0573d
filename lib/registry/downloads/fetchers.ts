import { compareText } from "../../python/version.js";
import type { Finding } from "../../schemas/downloads.js";
import { timestamp } from "../../storage/index.js";
import type { Row, Tally } from "./rows.js";

interface Sum extends Pick<Tally, "begun" | "whole" | "firstAt" | "lastAt"> {
  readonly tokenIds: Set<string>;
  readonly indexes: Set<string>;
}

/** Sums up the fetches of one version by user. */
export class Fetchers {
  readonly #byUser = new Map<string | null, Sum>();

  add({ user, tokenId }: Row, { index, begun, whole, firstAt, lastAt }: Tally): void {
    const sum = this.#byUser.get(user) ?? {
      tokenIds: new Set(),
      indexes: new Set(),
      begun: 0,
      whole: 0,
      firstAt,
      lastAt,
    };
    this.#byUser.set(user, sum);
    if (tokenId !== null) sum.tokenIds.add(tokenId);
    sum.indexes.add(index);
    sum.begun += begun;
    sum.whole += whole;
    sum.firstAt = Math.min(sum.firstAt, firstAt);
    sum.lastAt = Math.max(sum.lastAt, lastAt);
  }

  /** The most recent first. */
  list(): Finding["fetchedBy"] {
    return [...this.#byUser]
      .sort(([a, x], [b, y]) => y.lastAt - x.lastAt || compareText(a ?? "", b ?? ""))
      .map(([user, { tokenIds, indexes, begun, whole, firstAt, lastAt }]) => ({
        user,
        tokenIds: [...tokenIds].sort(),
        indexes: [...indexes].sort(),
        count: whole,
        partial: Math.max(0, begun - whole),
        firstAt: timestamp(new Date(firstAt)),
        lastAt: timestamp(new Date(lastAt)),
      }));
  }
}
