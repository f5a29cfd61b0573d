import { isValidRequirement } from "../../python/requirements.js";
import { compareText } from "../../python/version.js";
import { TOP_PACKAGES } from "../../schemas/stats.js";
import type { ProjectRow, ReleaseHeadline } from "../../storage/index.js";
import { RegistryError } from "../kernel/errors.js";
import { inSlices, sortInSlices } from "../kernel/slices.js";
import type { ProjectList } from "./project-list.js";

/** The most characters in a search. */
export const LONGEST_QUERY = 200;

/** The marks of a sentence at a word's ends. Others may be what is sought, as in `R&D` and `C++`. */
const AROUND_A_WORD = /["'`“‘«([]*([\p{L}\p{N}]\S*?)["'`”’»)\];:!?.]*(?!\S)/gu;

/** A row stays the same object until its project changes. */
const foldedSummaries = new WeakMap<ProjectRow, string>();

/** One page of a longer list. */
export interface Slice<Item> {
  readonly items: readonly Item[];
  /** Counted from 1. */
  readonly page: number;
  /** At least 1: an empty list has one empty page. */
  readonly pages: number;
  /** How many items all the pages hold. */
  readonly total: number;
}

/** What somebody is looking for, spelled as normalised names are. */
export interface Search {
  /** Empty if there is nothing to look for. */
  readonly phrase: string;
  /** The phrase without its separators. */
  readonly joined: string;
  readonly words: readonly string[];
  /** Each word as it may stand in a name, with separators anywhere. */
  readonly inName: readonly RegExp[];
}

/** Reads a query as people paste it: a requirement stands for its name, and quotes and commas go. */
export function parseSearch(query: string): Search {
  if (query.length > LONGEST_QUERY) {
    const message = `A search can have at most ${LONGEST_QUERY} characters. Use fewer words.`;
    throw new RegistryError("invalid_request", message);
  }
  const unquoted = query.trim().replace(/^["'“‘](.*)["'”’],?$/, "$1");
  const name = isValidRequirement(unquoted) ? /^[\w.-]+/.exec(unquoted)?.[0] : undefined;
  const phrase = fold(name ?? query.replaceAll(",", " ").replace(AROUND_A_WORD, "$1"));
  const words = [...new Set(phrase.split("-"))];
  // No name holds any other character, so each becomes one that cannot match.
  const inName = words.map((word) => RegExp([...word.replace(/[^a-z\d]/g, "!")].join("-?")));
  return { phrase, joined: phrase.replaceAll("-", ""), words, inName };
}

/** Lowest for the name itself, then but for separators, then one that starts so or has every word. */
export function rankByName({ phrase, joined, inName }: Search, name: string): number | undefined {
  if (!inName.every((word) => word.test(name))) return undefined;
  if (name === phrase) return 0;
  const bare = name.replaceAll("-", "");
  return bare === joined ? 1 : bare.startsWith(joined) ? 2 : 3;
}

/**
 * The projects that have every word of a search in their name or summary, whatever the case, accents
 * and separators. They are in the order of {@link rankByName}, and those that need their summary last.
 */
export async function searchProjects(
  { projects }: ProjectList,
  search: Search,
): Promise<ProjectRow[]> {
  if (search.phrase === "") return [];
  const ranks: ProjectRow[][] = [[], [], [], [], []];
  const isDescribed = (project: ProjectRow): boolean => {
    const summary = foldedSummaries.get(project) ?? fold(project.latest?.summary ?? "");
    foldedSummaries.set(project, summary);
    return search.words.every((word) => summary.includes(word) || project.name.includes(word));
  };
  const rank = (project: ProjectRow): void => {
    const byName = rankByName(search, project.name);
    if (byName !== undefined || isDescribed(project)) ranks[byName ?? 4]?.push(project);
  };
  for await (const slice of inSlices(projects)) slice.forEach(rank);
  return ([] as ProjectRow[]).concat(...ranks);
}

/** The release that a project made last. */
export function newestOf({ newest, latest }: ProjectRow): ReleaseHeadline | undefined {
  return newest ?? latest;
}

/** Every project, by the time of its newest release, newest first. Those with none come last. */
export async function recentlyReleased({ projects }: ProjectList): Promise<ProjectRow[]> {
  const timed = projects.map((row) => ({ row, time: newestOf(row)?.createdAt ?? "" }));
  return (await sortInSlices(timed, (a, b) => compareText(b.time, a.time))).map(({ row }) => row);
}

/** One page of a list. A page past the end is not found. */
export function sliceOf<Item>(items: readonly Item[], page: number, size: number): Slice<Item> {
  return {
    ...pagingOf(items.length, page, size),
    items: items.slice((page - 1) * size, page * size),
  };
}

/** The same for a list of which only the length is at hand. */
export function pagingOf(total: number, page: number, size: number): Omit<Slice<never>, "items"> {
  const pages = Math.max(1, Math.ceil(total / size));
  if (page <= pages) return { page, pages, total };
  throw new RegistryError("not_found", `There is no page ${page}. The last is page ${pages}.`);
}

/** Spells text as a normalised name is spelled, so that `Acme_Utils` finds `acme-utils`. */
function fold(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .replace(/[\s._-]+/g, "-")
    .replace(/^-|-$/g, "");
}

/** How much a list of projects holds. */
export interface Sizes {
  /** Bytes in all their distribution files. */
  readonly total: number;
  /** How many projects there are. */
  readonly count: number;
  /** The 100 largest, largest first, and by name where sizes are equal. */
  readonly largest: readonly ProjectRow[];
}

/** Adds up the size that each project's row keeps, so no file row is read. */
export async function sizesOf({ projects }: ProjectList): Promise<Sizes> {
  return {
    total: projects.reduce((sum, { size }) => sum + size, 0),
    count: projects.length,
    largest: (await sortInSlices(projects, (a, b) => b.size - a.size)).slice(0, TOP_PACKAGES),
  };
}
