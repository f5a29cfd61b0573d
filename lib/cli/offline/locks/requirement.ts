import { normalizeName } from "../../../python/names.js";
import { isValidRequirement } from "../../../python/requirements.js";
import { parseVersionRequirement, type VersionRequirement } from "../../../python/specifiers.js";
import { parseVersion, type Version } from "../../../python/version.js";
import { isWebAddress, type Outsider } from "./lock.js";

/** A requirement that an index is to meet. */
export interface Versioned {
  readonly versions: VersionRequirement;
  /** The version after `==` or `===`, if it has one. */
  readonly pinned: Version | undefined;
  /** Without spaces, and with one kind of quotation mark. Empty if there is none. */
  readonly marker: string;
}

/** A requirement that says where its code is. */
export interface Located {
  readonly project: string | undefined;
  readonly location: string;
  readonly source: Outsider["source"];
}

const NAME_AND_EXTRAS = /^([\w.-]*)\s*(?:\[[^\]]*\])?/;
/** What pip takes for a URL or a path: a scheme, a dot or a slash, or an archive's name. */
const LOCATION = /^(?:\.|[^\s<>=!;/\\:]*[/\\:]|[^\s<>=;[]*\.(?:whl|zip|tar\.gz|tgz|tar\.bz2)\b)/i;

/** Reads what stands before the options on a line, or says what is wrong with it. */
export function parseRequirement(text: string): Versioned | Located | { fault: string } {
  const [head = "", name = ""] = NAME_AND_EXTRAS.exec(text) ?? [];
  const rest = text.slice(head.length).trim();
  if (name && rest.startsWith("@")) return locate(rest.slice(1).trim(), normalizeName(name));
  if (LOCATION.test(text)) return locate(text);

  const [specifiers = "", ...marker] = rest.split(";");
  const versions = parseVersionRequirement(name + specifiers.replace(/^(?=[\w.-])/, " "));
  if ("fault" in versions) return { fault: `this is not a requirement: ${versions.fault}.` };
  if (!isValidRequirement(text.replace(/\s/g, " "))) {
    return { fault: `the extras or the marker of ${versions.name} break PEP 508.` };
  }
  const pinned = [...versions.text.matchAll(/===?([^,]+)/g)]
    .map(([, version = ""]) => parseVersion(version))
    .find((version) => version !== undefined);
  return { versions, pinned, marker: marker.join(";").replace(/\s/g, "").replaceAll("'", '"') };
}

/** Tells what kind of place a URL or a path is. A marker may follow it. */
export function locate(text: string, name?: string): Located {
  const [location = ""] = text.split(/\s|;(?=\s)/, 1);
  const project = name ?? /[#&]egg=([\w.-]+)/.exec(location)?.[1];
  if (/^(?:git|hg|svn|bzr)[+:]/i.test(location)) {
    return { project, location, source: "version control" };
  }
  return { project, location, source: isWebAddress(location) ? "a URL" : "the disk" };
}
