/** The PEP 503 form of a project's name, which all its spellings share. */
export function normalizeName(name: string): string {
  // Only ASCII is lowered: the Kelvin sign would become "k", and so a bad name a good one.
  return name.replace(/[-_.]+/g, "-").replace(/[ -~]+/g, (ascii) => ascii.toLowerCase());
}

/** Whether PEP 508 allows this as a project's name. */
export function isValidName(name: string): boolean {
  return /^[a-z0-9](?:[a-z0-9._-]*[a-z0-9])?$/i.test(name);
}
