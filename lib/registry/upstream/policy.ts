import type { UpstreamOptions } from "../../schemas/upstream-options.js";
import type { Project } from "../../storage/index.js";
import { shownDocument } from "./documents.js";
import type { UpstreamGate } from "./gate.js";
import type { ListedNames } from "./listed-names.js";
import { ageFilter, keepFiles } from "./minimum-age.js";
import { nameMatcher } from "./name-patterns.js";

/**
 * The upstream as callers may see it. Pages, files and documents all start from `getProject`, so
 * what it hides is hidden from each, and a name that it refuses is never sent.
 */
export function withPolicy(
  upstream: UpstreamGate,
  options: UpstreamOptions,
  listed: ListedNames,
): UpstreamGate {
  const { reserved = [], deny = [], allow = ["*"], minimumAgeDays = 0 } = options;
  const isBarred = nameMatcher([...reserved, ...deny]);
  const isAllowed = nameMatcher(allow);
  const isUrgent = nameMatcher(options.minimumAgeExceptions);
  const hideYoung = ageFilter(minimumAgeDays);

  async function shownProject(name: string): Promise<Project | undefined> {
    if (isBarred(name) || !isAllowed(name) || listed.knows(name)) return undefined;
    const project = await upstream.getProject(name);
    return project && minimumAgeDays > 0 && !isUrgent(name) ? hideYoung(project) : project;
  }

  return {
    ...upstream,
    async getProject(name, { release } = {}) {
      const shown = await shownProject(name);
      if (shown === undefined || release === undefined) return shown;
      return keepFiles(shown, (file) => file.release === release);
    },
    async getDocument(name, version) {
      const shown = await shownProject(name);
      return shown && shownDocument(upstream, shown, version);
    },
    ready: () => listed.survey(),
  };
}
