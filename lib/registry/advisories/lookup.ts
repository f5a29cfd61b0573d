import { parseVersion } from "../../python/version.js";
import type { Vulnerability } from "../../schemas/vulnerability.js";
import { eachRecord } from "../../storage/index.js";
import type { Core } from "../core.js";
import { quote, RegistryError } from "../errors.js";
import type { ProjectAdvisory } from "./advisory.js";
import { affects } from "./ranges.js";

/**
 * The vulnerabilities of one version of a project, by id. They are shared: never change them.
 * Refresh the cache first, and stamp what is rendered with the generation of `advisories`.
 */
export async function vulnerabilitiesOf(
  core: Core,
  project: string,
  versionText: string,
): Promise<Vulnerability[]> {
  const version = parseVersion(versionText);
  if (version === undefined) {
    throw new RegistryError("invalid_request", `${quote(versionText)} is no PEP 440 version.`);
  }
  const advisories = await advisoriesOf(core, project);
  return advisories
    .filter((advisory) => affects(advisory, version))
    .map(({ vulnerability }) => vulnerability);
}

async function advisoriesOf(core: Core, project: string): Promise<readonly ProjectAdvisory[]> {
  const { adapter } = core;
  if (adapter === undefined) return [];
  return core.cache.get({
    key: `advisories ${project}`,
    stamp: core.freshness.generation("advisories"),
    async load() {
      const advisories: ProjectAdvisory[] = [];
      for await (const { value } of eachRecord(adapter, "advisory", `${project}/`)) {
        advisories.push(value as ProjectAdvisory);
      }
      return advisories;
    },
    sizeOf: (advisories) => 2 * JSON.stringify(advisories).length,
  });
}
