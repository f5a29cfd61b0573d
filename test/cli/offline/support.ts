import { readdir } from "node:fs/promises";
import path from "node:path";
import { sha256, startFakeIndex } from "../../registry/upstream/fake-index.js";
import { scratch } from "../support.js";

export { sha256 };

export const wheel = (name, version = "1.0", tag = "py3-none-any") =>
  `${name}-${version}-${tag}.whl`;

export const namesOf = (entries) => entries.map(({ filename, name }) => filename ?? name);

export const reasonsOf = (omissions) =>
  Object.fromEntries(omissions.map(({ name, reason }) => [name, reason]));

/** An index on SQLite in front of a scriptable upstream, and both commands with its config file. */
export async function offlineIndex({ releases = [] as string[], policy = {}, options = {} } = {}) {
  const place = await scratch();
  const upstream = await startFakeIndex();
  const config = { upstream: { url: upstream.url, revalidateSeconds: 0, ...policy }, ...options };
  const configFile = await place.write("index.json", JSON.stringify(config));
  const registry = await place.open(releases, config);
  const out = path.join(place.folder, "out");
  const attempt = (...args) => place.attempt(...args, "--config", configFile);
  async function report(...args) {
    const { code, stdout, stderr } = await attempt(...args, "--json");
    if (stdout === "") throw new Error(stderr);
    return { code, stderr, ...JSON.parse(stdout) };
  }
  const lockOf = (text) => place.write("requirements.txt", text);

  return {
    ...place,
    upstream,
    registry,
    out,
    attempt,
    report,
    /** Prefetches the text of a lock. */
    prefetch: async (text, ...args) => report("prefetch", await lockOf(text), ...args),
    /** Exports the text of a lock, or else the whole index. */
    exportOut: async (text?) =>
      report("export", out, ...(text === undefined ? [] : ["--lock", await lockOf(text)])),
    /** The files in the export, without its mark. */
    async exported() {
      const entries = await readdir(out, { recursive: true, withFileTypes: true });
      return entries
        .filter((entry) => !entry.isDirectory() && entry.name !== ".express-pypi-export")
        .map((entry) => path.relative(out, path.join(entry.parentPath, entry.name)))
        .sort();
    },
  };
}
