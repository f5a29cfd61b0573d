/** Runs the one test, of those that `register` adds, whose name holds the given words. */
export function runCheck(words: string, register): Promise<void> {
  const matches = [];
  register((name, run) => name.includes(words) && matches.push(run));
  if (matches.length !== 1) throw new Error(`${matches.length} checks match "${words}".`);
  return matches[0]();
}
