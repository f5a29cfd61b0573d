import { LRUCache } from "lru-cache";
import { type OsvSeverity, SEVERITIES, type Severity } from "../../../schemas/osv.js";
import { quote } from "../../kernel/errors.js";

/** How bad an advisory is. */
export interface Rating {
  /** `null` when nothing rates it, or its score is 0. */
  readonly severity: Severity | null;
  /** The highest CVSS base score, from 0 to 10, if it has a vector. */
  readonly score: number | null;
}

export const UNRATED: Rating = { severity: null, score: null };

/** The lowest score of each severity. CVSS 2 has no `critical`. */
const LOWEST_SCORES = { low: 0.1, medium: 4, high: 7, critical: 9 };

// Thousands of records share a few hundred vectors, and one of version 4 takes a millisecond.
const ratings = new LRUCache<string, Rating>({ max: 2000 });

/** Orders severities, with none below `low`. */
export function rankOf(severity: Severity | null): number {
  return severity === null ? -1 : SEVERITIES.indexOf(severity);
}

/** The worst severity and the highest score among some ratings. */
export function worstOf(all: readonly Rating[]): Rating {
  return all.reduce(
    (a, b) => ({
      severity: rankOf(b.severity) > rankOf(a.severity) ? b.severity : a.severity,
      score: (b.score ?? -1) > (a.score ?? -1) ? b.score : a.score,
    }),
    UNRATED,
  );
}

/** Reads the word with which GitHub rates its advisories. Other databases put anything there. */
export function rateWord(word: unknown): Rating {
  const text = typeof word === "string" ? word.trim().toLowerCase() : "";
  const wanted = text === "moderate" ? "medium" : text;
  return { severity: SEVERITIES.find((severity) => severity === wanted) ?? null, score: null };
}

/** Whether this is a CVSS vector of a version that we can score. OSV has other kinds too. */
export function isCvss({ type }: OsvSeverity): boolean {
  return /^CVSS_V[234]$/i.test(type);
}

/** Rates a CVSS vector by its base score, or says what is wrong with it. */
export async function rateVector(text: string): Promise<Rating | { fault: string }> {
  const vector = text.trim();
  const known = ratings.get(vector);
  if (known) return known;

  const { default: cvss } = await import("ae-cvss-calculator");
  const calculators = {
    "2.0": cvss.Cvss2,
    "3.0": cvss.Cvss3P0,
    "3.1": cvss.Cvss3P1,
    "4.0": cvss.Cvss4P0,
  };
  const version = /^CVSS:([^/]*)/.exec(vector)?.[1] ?? "2.0";
  const Calculator = Object.entries(calculators).find(([each]) => each === version)?.[1];
  const refuse = (cause: string): { fault: string } => ({
    fault: `${quote(text)} is no CVSS vector: ${cause}`,
  });
  if (!Calculator) return refuse("its version is none of 2.0, 3.0, 3.1 and 4.0");
  if (!vector.split("/").every((metric) => /^(\w+:[\w.]+)?$/.test(metric))) {
    return refuse("it must be metrics such as AV:N, with a / between them");
  }
  try {
    const parsed = new Calculator(vector);
    if (!parsed.isBaseFullyDefined()) return refuse(`it lacks base metrics of CVSS ${version}`);
    const scores = parsed.calculateScores();
    // Version 4's `base` also counts how mature an exploit is, which soon goes out of date.
    const score = ("baseMetricsOnly" in scores ? scores.baseMetricsOnly : scores.base) ?? 0;
    const scale = version === "2.0" ? SEVERITIES.slice(0, -1) : SEVERITIES;
    const rating = {
      severity: scale.findLast((each) => score >= LOWEST_SCORES[each]) ?? null,
      score,
    };
    ratings.set(vector, rating);
    return rating;
  } catch (error) {
    return refuse((error as Error).message);
  }
}
