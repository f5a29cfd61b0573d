import { tryParseFilename } from "../../python/filename.js";
import { compareText, compareVersions, type Version } from "../../python/version.js";
import type { Adapter, ProjectRow } from "../../storage/index.js";
import { isAllowed, mayEnter, readableLineage } from "../access/permissions.js";
import type { Index } from "../kernel/deployment.js";
import { MAIN } from "../kernel/index-storage.js";
import type { Upstream } from "../kernel/upstream.js";
import { type CachedFile, FILE_PREFIX } from "../upstream/cache/cached-file.js";
import { UPSTREAM } from "../upstream/cache/store.js";
import { isPrivateName } from "./private-names.js";
import type { Reader } from "./reader.js";
import { rankByName, type Search } from "./search.js";

/** A package of an upstream that has been installed through us. */
export interface PublicPackage {
  readonly name: string;
  /** The highest version of which a file is cached. */
  readonly version: string;
}

/** The same in the cache, whose `owner` the first release did not record. */
interface Held {
  readonly name: string;
  readonly version: Version;
  readonly owner: string | undefined;
}

/** Each costs a look at storage and at the access rules. */
export const MOST_PUBLIC_MATCHES = 40;

/** The cache changes with no journal entry, and reading all of it for each search would be slow. */
const RESCAN_MS = 60_000;
const HELD_BYTES = 400;
const MOST_FRESH_RECORDS = 200;
const PREFIX = `${FILE_PREFIX}upstream/`;

/** The cached packages whose names match a search and are not among `ours`, best first. It asks no upstream. */
export async function searchPublic(
  reader: Reader,
  search: Search,
  ours: readonly ProjectRow[],
): Promise<PublicPackage[]> {
  const { index, caller, cache } = reader;
  const { adapter, indexes } = index.deployment;
  // The cache does not say through which index a file came, so all that share it must be open.
  const sources = readableLineage(index, caller)
    .flatMap(({ upstreams }) => upstreams)
    .map((upstream) => ({ upstream, users: usersOf(upstream, [...indexes.values()]) }))
    .filter(({ users }) => users.every((user) => mayEnter(user, caller)));
  if (adapter === undefined || sources.length === 0 || search.phrase === "") return [];

  const scanned = await cache.get<Held[]>({
    key: "public packages",
    stamp: String(Math.floor(Date.now() / RESCAN_MS)),
    load: () => heldIn(UPSTREAM.each(adapter, PREFIX)),
    sizeOf: ({ length }) => length * HELD_BYTES,
  });
  const all = [...scanned, ...(await heldStartingWith(adapter, search.phrase))];
  const matches = all
    .flatMap((held) => {
      const rank = rankByName(search, held.name);
      return rank === undefined ? [] : { rank, ...held };
    })
    .sort(
      (a, b) =>
        a.rank - b.rank || compareText(a.name, b.name) || compareVersions(b.version, a.version),
    );

  const firstOwner = indexes.get(MAIN)?.upstreams[0]?.cacheOwner;
  const taken = new Set(matches.length > 0 ? ours.map(({ name }) => name) : []);
  const found: PublicPackage[] = [];
  for (const { name, version, owner = firstOwner } of matches) {
    if (found.length === MOST_PUBLIC_MATCHES) break;
    const source = sources.find(
      ({ upstream }) => upstream.cacheOwner === owner && !upstream.barredBy(name),
    );
    if (!source || taken.has(name) || (await isPrivateName(reader, name))) continue;
    taken.add(name);
    const row = { name, displayName: name, serial: 0, size: 0 };
    const verdicts = source.users.map((user) => isAllowed(user, caller, "read", row));
    if ((await Promise.all(verdicts)).every(Boolean))
      found.push({ name, version: version.normalized });
  }
  return found;
}

/** The indexes through which files can reach an upstream's part of the cache. */
function usersOf({ cacheOwner }: Upstream, indexes: readonly Index[]): Index[] {
  return indexes.filter(({ lineage }) =>
    lineage.some(({ upstreams }) => upstreams.some((each) => each.cacheOwner === cacheOwner)),
  );
}

/** Finds by its name what was installed a moment ago. */
async function heldStartingWith(adapter: Adapter, start: string): Promise<Held[]> {
  if (!/^[a-z0-9-]+$/.test(start)) return [];
  const query = { kind: UPSTREAM.name, prefix: PREFIX + start, limit: MOST_FRESH_RECORDS };
  return heldIn(await adapter.listRecords(query));
}

async function heldIn(
  records: Iterable<{ value: object }> | AsyncIterable<{ value: object }>,
): Promise<Held[]> {
  const highest = new Map<string, Held>();
  for await (const { value } of records) {
    const { project: name, filename, owner } = value as CachedFile["value"];
    // Core metadata has no distribution's name, and fetching it installs nothing.
    const version = tryParseFilename(filename, name)?.version;
    const known = highest.get(`${owner} ${name}`)?.version;
    if (version && (!known || compareVersions(version, known) > 0)) {
      highest.set(`${owner} ${name}`, { name, version, owner });
    }
  }
  return [...highest.values()];
}
