/** The most characters in the name of a project or of a file, as on most file systems. */
export const LONGEST_NAME = 255;

/** The PEP 503 form of a project's name, which all its spellings share. */
export function normalizeName(name: string): string {
  // Only ASCII is lowered: the Kelvin sign would become "k", and so a bad name a good one.
  return name.replace(/[-_.]+/g, "-").replace(/[A-Z]+/g, (ascii) => ascii.toLowerCase());
}

/** Whether PEP 508 allows this as a project's name. */
export function isValidName(name: string): boolean {
  return /^[a-z0-9](?:[a-z0-9._-]*[a-z0-9])?$/i.test(name);
}
