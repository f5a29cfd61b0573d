import { LRUCache } from "lru-cache";

/** An integer of any size, as decimal digits with no leading zero. */
type Digits = string;

type Phase = "a" | "b" | "rc";

/** A PEP 440 version. */
export interface Version {
  /** The normal form: `1.0.0rc1` for `v1.0.0-RC.1`. */
  readonly normalized: string;
  /** The normal form less the release's trailing zeros. Equal versions share it. */
  readonly canonical: string;
  /** True of development releases too. */
  readonly isPrerelease: boolean;
  readonly isDevRelease: boolean;
  readonly epoch: Digits;
  readonly release: readonly Digits[];
  readonly pre: { readonly phase: Phase; readonly number: Digits } | undefined;
  readonly post: Digits | undefined;
  readonly dev: Digits | undefined;
  /** The segments after `+`, if any. */
  readonly local: readonly string[];
}

// No group repeats, so that matching needs no stack. Empty segments are caught after splitting.
const VERSION = new RegExp(
  [
    /^v?(?:(?<epoch>\d+)!)?(?<release>\d(?:[\d.]*\d)?)/,
    /(?:[-_.]?(?<phase>alpha|a|beta|b|preview|pre|c|rc)[-_.]?(?<pre>\d*))?/,
    /(?:-(?<barePost>\d+)|[-_.]?(?:post|rev|r)[-_.]?(?<post>\d*))?/,
    /(?:[-_.]?dev[-_.]?(?<dev>\d*))?/,
    /(?:\+(?<local>[a-z\d._-]+))?$/,
  ]
    .map((part) => part.source)
    .join(""),
  "i",
);

/** A page's versions are read for each of their files, and again whenever they are sorted. */
const recent = new LRUCache<string, Version>({ max: 2000 });
/** To V8, longer text may be a view of a whole document, which it would keep in memory. */
const LONGEST_REMEMBERED = 12;

/** Reads any spelling that PEP 440 allows. Anything else gives `undefined`. */
export function parseVersion(text: string): Version | undefined {
  const known = recent.get(text);
  if (known) return known;
  const version = readVersion(text);
  if (version && text.length <= LONGEST_REMEMBERED) recent.set(text, version);
  return version;
}

function readVersion(text: string): Version | undefined {
  const found = VERSION.exec(text.trim())?.groups;
  if (found?.release === undefined) return undefined;
  const release = found.release.split(".");
  const local = found.local?.toLowerCase().split(/[-_.]/) ?? [];
  if (release.includes("") || local.includes("")) return undefined;

  const post = found.barePost ?? found.post;
  return withSpellings({
    epoch: toDigits(found.epoch),
    release: release.map(toDigits),
    pre: found.phase ? { phase: toPhase(found.phase), number: toDigits(found.pre) } : undefined,
    post: post === undefined ? undefined : toDigits(post),
    dev: found.dev === undefined ? undefined : toDigits(found.dev),
    local: local.map((segment) => (isNumeric(segment) ? toDigits(segment) : segment)),
  });
}

/** PEP 440 order: negative when `a` is the older, zero when they are equal. */
export function compareVersions(a: Version, b: Version): number {
  return (
    compareDigits(a.epoch, b.epoch) ||
    compareReleases(a.release, b.release) ||
    stageOf(a) - stageOf(b) ||
    compareDigits(a.pre?.number ?? "", b.pre?.number ?? "") ||
    compareDigits(a.post ?? "", b.post ?? "") ||
    Number(b.isDevRelease) - Number(a.isDevRelease) ||
    compareDigits(a.dev ?? "", b.dev ?? "") ||
    compareLocals(a.local, b.local)
  );
}

function withSpellings(
  parts: Pick<Version, "epoch" | "release" | "pre" | "post" | "dev" | "local">,
): Version {
  const { epoch, release, pre, post, dev, local } = parts;
  const prefix = epoch === "0" ? "" : `${epoch}!`;
  const suffix =
    (pre ? pre.phase + pre.number : "") +
    (post ? `.post${post}` : "") +
    (dev ? `.dev${dev}` : "") +
    (local.length > 0 ? `+${local.join(".")}` : "");
  const lastNeeded = release.findLastIndex((part, index) => part !== "0" || index === 0);
  return {
    normalized: prefix + release.join(".") + suffix,
    canonical: prefix + release.slice(0, lastNeeded + 1).join(".") + suffix,
    isPrerelease: pre !== undefined || dev !== undefined,
    isDevRelease: dev !== undefined,
    ...parts,
  };
}

function toDigits(text = ""): Digits {
  return text.replace(/^0+/, "") || "0";
}

function toPhase(spelling: string): Phase {
  const initial = spelling.charAt(0).toLowerCase();
  return initial === "a" || initial === "b" ? initial : "rc";
}

function isNumeric(segment: string): boolean {
  return !/\D/.test(segment);
}

const STAGES = { dev: 0, a: 1, b: 2, rc: 3, final: 4 };

/** `1.0.dev1` comes before every pre-release of 1.0, but `1.0.post1.dev1` after 1.0 itself. */
function stageOf({ pre, post, dev }: Version): number {
  return STAGES[pre?.phase ?? (dev !== undefined && post === undefined ? "dev" : "final")];
}

/** Orders text by code unit, which no locale can change. */
export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/** The empty string, for an absent number, comes before zero. */
function compareDigits(a: Digits, b: Digits): number {
  return a.length - b.length || compareText(a, b);
}

function compareReleases(a: readonly Digits[], b: readonly Digits[]): number {
  for (let index = 0; index < Math.max(a.length, b.length); index++) {
    const order = compareDigits(a[index] ?? "0", b[index] ?? "0");
    if (order !== 0) return order;
  }
  return 0;
}

function compareLocals(a: readonly string[], b: readonly string[]): number {
  const index = a.findIndex((segment, position) => segment !== b[position]);
  const [left, right] = [a[index], b[index]];
  if (left === undefined || right === undefined) return a.length - b.length;
  if (isNumeric(left) !== isNumeric(right)) return isNumeric(left) ? 1 : -1;
  return isNumeric(left) ? compareDigits(left, right) : compareText(left, right);
}
