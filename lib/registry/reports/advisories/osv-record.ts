import { compareVersions, parseVersion } from "../../../python/version.js";
import type { OsvAnswer } from "../../../schemas/osv-api.js";
import type { ProjectFinding } from "./queries.js";
import type { Interval } from "./ranges.js";

/** For what the first release imported, which kept no time. */
const UNKNOWN_TIME = "1970-01-01T00:00:00Z";

/** What a batch says of an advisory. */
export function osvHeadOf({ advisory }: ProjectFinding): Pick<OsvAnswer, "id" | "modified"> {
  return { id: advisory.vulnerability.id, modified: advisory.osv?.modified ?? UNKNOWN_TIME };
}

/** An OSV record again, from what is stored about one advisory and some of its projects. */
export function osvRecordOf(findings: readonly [ProjectFinding, ...ProjectFinding[]]): OsvAnswer {
  const [first] = findings;
  const { vulnerability, osv, rating } = first.advisory;
  const word = rating.severity === "medium" ? "moderate" : rating.severity;
  return {
    schema_version: "1.6.0",
    ...osvHeadOf(first),
    published: osv?.published,
    withdrawn: vulnerability.withdrawn ?? undefined,
    aliases: vulnerability.aliases,
    summary: vulnerability.summary || undefined,
    details: vulnerability.details,
    severity: osv?.severity.length ? [...osv.severity] : undefined,
    references: [...(osv?.references ?? [])],
    affected: findings.map(({ project, advisory }) => ({
      package: { ecosystem: "PyPI", name: project },
      ranges: groupIntervals(advisory.intervals).map((group) => ({
        type: "ECOSYSTEM",
        events: group.flatMap(eventsOf),
      })),
      versions: [...(advisory.osv?.versions ?? advisory.versions)],
    })),
    database_specific: word ? { severity: word.toUpperCase() } : undefined,
  };
}

/**
 * pip-audit takes fixes from the first range alone, so that holds all it can. A range may not
 * overlap itself, nor have both kinds of end.
 */
function groupIntervals(intervals: readonly Interval[]): Interval[][] {
  const first: Interval[] = [];
  const others: Interval[][] = [];
  for (const interval of intervals.toSorted((a, b) => order(a.from, b.from))) {
    const last = first.at(-1);
    const follows = !last || (last.before !== undefined && order(last.before, interval.from) <= 0);
    const hasOtherEnd = interval.before === undefined && interval.through !== undefined;
    if (follows && !hasOtherEnd) first.push(interval);
    else others.push([interval]);
  }
  return first.length > 0 ? [first, ...others] : others;
}

/** A missing bound is the beginning. */
function order(...bounds: [string | undefined, string | undefined]): number {
  const [a, b] = bounds.map((text) => parseVersion(text ?? ""));
  return a && b ? compareVersions(a, b) : Number(Boolean(a)) - Number(Boolean(b));
}

function eventsOf({ from = "0", before, through }: Interval): Record<string, string>[] {
  if (before !== undefined) return [{ introduced: from }, { fixed: before }];
  return [{ introduced: from }, ...(through === undefined ? [] : [{ last_affected: through }])];
}
