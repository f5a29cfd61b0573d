import { tryParseFilename } from "../../python/filename.js";
import { compareVersions, parseVersion, type Version } from "../../python/version.js";
import type { AuditReport, Finding } from "../../schemas/downloads.js";
import { isMalware, type KnownAdvisory, worstFirst } from "../reports/advisories/matching.js";
import { affects } from "../reports/advisories/ranges.js";
import { rankOf, worstOf } from "../reports/advisories/severity.js";
import { Fetchers } from "./fetchers.js";
import type { Holding } from "./holdings.js";
import { type Row, shownHolder } from "./rows.js";

type Advisory = Finding["advisories"][number];

interface Draft extends Pick<Finding, "origin" | "advisories"> {
  readonly version: Version;
  held: boolean;
  readonly heldIn: string[];
  readonly fetchers: Fetchers;
}

/** A number for how bad something is: lowest when it is unscored, and highest for malware. */
export function gravityOf({ malware, severity }: Pick<Finding, "malware" | "severity">): number {
  return malware ? rankOf("critical") + 1 : rankOf(severity);
}

/** Gathers what one project's advisories affect. A private version and a public one are kept apart. */
export class ProjectAudit {
  /** Worst first. */
  readonly #standing: readonly KnownAdvisory[];
  readonly #drafts = new Map<string, Draft>();
  readonly #byRelease = new Map<string, Advisory[]>();
  #isPrivate = false;

  constructor(
    private readonly project: string,
    known: readonly KnownAdvisory[],
    private readonly isOverlay: (index: string) => boolean,
  ) {
    this.#standing = known.filter(({ vulnerability }) => !vulnerability.withdrawn).sort(worstFirst);
  }

  /** Whether any advisory names a release. */
  affects(release: string): boolean {
    return this.#advisoriesOf(release).length > 0;
  }

  addHolding({ version, heldIn }: Holding): void {
    this.#isPrivate ||= !this.#isPublic(heldIn);
    const draft = this.#draftOf(parseVersion(version), heldIn);
    if (draft === undefined) return;
    draft.held = true;
    if (heldIn !== null) draft.heldIn.push(heldIn);
  }

  addFetches(row: Row): void {
    for (const tally of row.tallies) {
      // A release's key has lost the zeros at the end of its version, and a file's name has not.
      const spelled = tryParseFilename(tally.filename, this.project)?.version;
      this.#draftOf(spelled ?? parseVersion(row.release), shownHolder(tally))?.fetchers.add(
        row,
        tally,
      );
    }
  }

  /** Newest version first. */
  findings(): Finding[] {
    const drafts = [...this.#drafts.values()].sort((a, b) => compareVersions(b.version, a.version));
    return drafts.map(({ version, origin, held, heldIn, advisories, fetchers }) => ({
      project: this.project,
      version: version.normalized,
      origin,
      held,
      heldIn,
      malware: advisories.some(({ malware }) => malware),
      ...worstOf(advisories),
      advisories,
      fetchedBy: fetchers.list(),
    }));
  }

  /** The project, if it is ours and public malware bears its name. */
  namesakes(): AuditReport["namesakes"] {
    const malware = this.#standing.map(describe).filter(({ malware }) => malware);
    if (!this.#isPrivate || malware.length === 0) return [];
    return [{ project: this.project, advisories: malware.map(({ id }) => id) }];
  }

  /** An overlay's files are builds of the public project, so its malware may be in them too. */
  #isPublic(heldIn: string | null): boolean {
    return heldIn === null || this.isOverlay(heldIn);
  }

  #draftOf(version: Version | undefined, heldIn: string | null): Draft | undefined {
    if (version === undefined) return undefined;
    const origin = heldIn === null ? "upstream" : "private";
    const isPublic = this.#isPublic(heldIn);
    const key = `${origin} ${isPublic} ${version.canonical}`;
    const known = this.#drafts.get(key);
    if (known !== undefined) return known;
    // Malware that is made to be mistaken for a private project bears that project's name.
    const advisories = this.#advisoriesOf(version.canonical).filter(
      ({ malware }) => !malware || isPublic,
    );
    if (advisories.length === 0) return undefined;
    const fetchers = new Fetchers();
    const draft: Draft = { version, origin, held: false, heldIn: [], advisories, fetchers };
    this.#drafts.set(key, draft);
    return draft;
  }

  #advisoriesOf(release: string): Advisory[] {
    let found = this.#byRelease.get(release);
    if (found !== undefined) return found;
    const version = parseVersion(release);
    found = this.#standing.filter((each) => version && affects(each, version)).map(describe);
    this.#byRelease.set(release, found);
    return found;
  }
}

function describe({ vulnerability, rating: { severity, score } }: KnownAdvisory): Advisory {
  const { id, aliases, summary, link, fixed_in: fixedIn } = vulnerability;
  const malware = isMalware(vulnerability);
  return structuredClone({ id, aliases, summary, link, fixedIn, malware, severity, score });
}
