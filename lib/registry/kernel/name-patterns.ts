import { normalizeName } from "../../python/names.js";

/** Makes a test for normalised names. Patterns may have any spelling, and `*` for any characters. */
export function nameMatcher(patterns: readonly string[] = []): (name: string) => boolean {
  const normalised = patterns.map(normalizeName);
  const exact = new Set(normalised);
  const globs = normalised.filter((text) => text.includes("*")).map((text) => text.split("*"));
  return (name) => exact.has(name) || globs.some((parts) => matches(parts, name));
}

/** Taking the earliest place for each part is always right, so nothing is tried twice. */
function matches(parts: readonly string[], name: string): boolean {
  const [first = "", last = ""] = [parts[0], parts.at(-1)];
  if (!name.startsWith(first)) return false;
  let position = first.length;
  for (const part of parts.slice(1, -1)) {
    const found = name.indexOf(part, position);
    if (found === -1) return false;
    position = found + part.length;
  }
  return name.endsWith(last) && name.length - last.length >= position;
}
