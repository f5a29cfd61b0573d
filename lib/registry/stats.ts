import { TOP_PACKAGES } from "../schemas/stats.js";
import type { ProjectRow } from "../storage/index.js";
import type { ProjectList } from "./project-list.js";

/** How much a list of projects holds. */
export interface Sizes {
  /** Bytes in all their distribution files. */
  readonly total: number;
  /** The 100 largest, largest first, and by name where sizes are equal. */
  readonly largest: readonly ProjectRow[];
}

/** Adds up the size that each project's row keeps, so no file row is read. */
export function sizesOf({ projects }: ProjectList): Sizes {
  return {
    total: projects.reduce((sum, { size }) => sum + size, 0),
    largest: projects.toSorted((a, b) => b.size - a.size).slice(0, TOP_PACKAGES),
  };
}
