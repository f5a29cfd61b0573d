import { isValidName, normalizeName } from "../../../python/names.js";
import { parseVersion } from "../../../python/version.js";
import { type OsvAffected, osvRecordSchema, type OsvSeverity } from "../../../schemas/osv.js";
import { describeProblems, validator } from "../../../schemas/validate.js";
import type { Vulnerability } from "../../../schemas/project-document.js";
import { quote } from "../../kernel/errors.js";
import { type AffectedVersions, readRange } from "./ranges.js";
import { isCvss, rateVector, rateWord, type Rating, UNRATED, worstOf } from "./severity.js";

/** What is stored about one advisory and one project. */
export interface ProjectAdvisory extends AffectedVersions {
  readonly vulnerability: Vulnerability;
  /** What the first release imported has neither this nor `osv`. */
  readonly rating?: Rating;
  readonly osv?: OsvDetails;
}

/** What else an auditing tool is told, as the record gave it. */
export interface OsvDetails {
  readonly modified: string;
  readonly published?: string;
  readonly references: readonly { readonly type: string; readonly url: string }[];
  readonly severity: readonly OsvSeverity[];
  /** The listed versions, in their own spelling. */
  readonly versions: readonly string[];
}

/** An OSV record, reduced to what it says about Python projects. */
export interface Advisory {
  /** The report, without the fixes, which differ by project. */
  readonly vulnerability: Vulnerability;
  /** By normalised name. Empty when the record is about other ecosystems. */
  readonly projects: ReadonlyMap<string, ProjectAdvisory>;
  /** When the record last changed, in milliseconds. NaN if it gives no readable time. */
  readonly modified: number;
  /** Roughly how much storage it takes. */
  readonly bytes: number;
  /** What had to be left out. */
  readonly warnings: readonly string[];
}

const LARGEST_ADVISORY_BYTES = 4 * 1024 * 1024;
const LONGEST_NAME = 255;
// A GIT range names commits. SEMVER bounds on a Python project are still its versions.
const VERSION_RANGES = new Set(["ECOSYSTEM", "SEMVER"]);

const checkRecord = validator(osvRecordSchema);

/** Reduces an OSV record, or says what is wrong with it. Its vectors are not scored yet. */
export function readAdvisory(input: unknown): Advisory | { fault: string } {
  const checked = checkRecord(input);
  if (!checked.ok) return { fault: describeProblems(checked.problems) };
  const record = checked.value;

  const vulnerability: Vulnerability = {
    aliases: [...(record.aliases ?? [])],
    details: record.details ?? "",
    fixed_in: [],
    id: record.id,
    link: `https://osv.dev/vulnerability/${encodeURIComponent(record.id)}`,
    source: "osv",
    summary: record.summary ?? "",
    withdrawn: record.withdrawn ?? null,
  };

  const { modified } = record;
  const published = typeof record.published === "string" ? record.published : undefined;
  const references = (Array.isArray(record.references) ? record.references : [])
    .map(fieldsOf)
    .flatMap(({ type, url }) =>
      typeof type === "string" && typeof url === "string" ? { type, url } : [],
    );

  const warnings: string[] = [];
  const projects = new Map<string, ProjectAdvisory>();
  let bytes = 0;
  for (const [name, entries] of groupByProject(record.affected ?? [], warnings)) {
    const { fixedIn, listed, ...affected } = readEntries(name, entries, warnings);
    const own = entries.flatMap((entry) => entry.severity ?? []);
    const severity = (own.length > 0 ? own : (record.severity ?? [])).filter(isCvss);
    projects.set(name, {
      vulnerability: { ...vulnerability, fixed_in: fixedIn },
      ...affected,
      rating: rateWord(fieldsOf(record.database_specific).severity),
      osv: { modified, published, references, severity, versions: listed },
    });
    bytes += Buffer.byteLength(JSON.stringify(projects.get(name)));
    if (bytes > LARGEST_ADVISORY_BYTES) {
      return { fault: `it would take more than ${LARGEST_ADVISORY_BYTES} bytes to store` };
    }
  }
  return { vulnerability, projects, modified: Date.parse(modified), bytes, warnings };
}

/** The same with its vectors scored. A bad one is left out, and `faults` says why. */
export async function scoreAdvisory(
  advisory: Advisory,
): Promise<{ advisory: Advisory; faults: string[] }> {
  const faults = new Set<string>();
  const projects = new Map<string, ProjectAdvisory>();
  for (const [name, project] of advisory.projects) {
    const ratings = [project.rating ?? UNRATED];
    const severity: OsvSeverity[] = [];
    for (const { type, score } of project.osv?.severity ?? []) {
      const rating = await rateVector(score);
      if ("fault" in rating) faults.add(rating.fault);
      else {
        ratings.push(rating);
        severity.push({ type, score });
      }
    }
    const osv = project.osv && { ...project.osv, severity };
    projects.set(name, { ...project, rating: worstOf(ratings), osv });
  }
  return { advisory: { ...advisory, projects }, faults: [...faults] };
}

function fieldsOf(value: unknown): Readonly<Record<string, unknown>> {
  return Object(value) as Record<string, unknown>;
}

function groupByProject(
  entries: readonly OsvAffected[],
  warnings: string[],
): Map<string, OsvAffected[]> {
  const groups = new Map<string, OsvAffected[]>();
  for (const entry of entries) {
    if (entry.package === undefined) continue;
    const ecosystem = entry.package.ecosystem.normalize("NFKC").trim().toLowerCase();
    if (ecosystem !== "pypi") {
      if (ecosystem.includes("pypi")) {
        warnings.push(
          `the ecosystem ${quote(entry.package.ecosystem)} is not PyPI, so its package was left out`,
        );
      }
      continue;
    }
    const spelling = entry.package.name.trim();
    if (spelling.length > LONGEST_NAME || !isValidName(spelling)) {
      warnings.push(`${quote(spelling)} is no project name, so it was left out`);
      continue;
    }
    const name = normalizeName(spelling);
    const group = groups.get(name) ?? [];
    groups.set(name, group);
    group.push(entry);
  }
  return groups;
}

function readEntries(
  name: string,
  entries: readonly OsvAffected[],
  warnings: string[],
): AffectedVersions & { fixedIn: string[]; listed: string[] } {
  const ranges = entries
    .flatMap((entry) => entry.ranges ?? [])
    .filter(({ type }) => VERSION_RANGES.has(type.toUpperCase()));
  const intervals = ranges.flatMap(({ events }) => {
    const range = readRange(events);
    for (const text of range.unreadable) {
      warnings.push(`${quote(text)} is no PEP 440 version, so an interval of ${name} was left out`);
    }
    return range.intervals;
  });
  // A listed version that is not PEP 440 can never be published here, so nothing is lost with it.
  const spellings = new Map<string, string>();
  for (const text of entries.flatMap((entry) => entry.versions ?? [])) {
    const version = parseVersion(text);
    if (version) spellings.set(version.canonical, text);
  }
  const fixedIn = ranges
    .flatMap(({ events }) => events.flatMap(({ fixed }) => fixed ?? []))
    .filter((text) => parseVersion(text));
  const [versions, listed] = [[...spellings.keys()], [...spellings.values()]];
  return { versions, listed, intervals, fixedIn: [...new Set(fixedIn)] };
}
