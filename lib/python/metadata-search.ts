import { PackagingError, quote } from "./errors.js";
import type { DistributionName } from "./filename.js";
import { normalizeName } from "./names.js";

/** A distribution's own `METADATA` or `PKG-INFO`, byte for byte. */
export interface MetadataFile {
  path: string;
  bytes: Buffer;
}

/** Picks a distribution's own metadata from among an archive's paths. */
export interface MetadataSearch {
  /** Says whether this is the one. Throws on a second: installers differ in which they take. */
  offer(path: string): boolean;
  /** The error for an archive in which no path was the one. */
  missing(): PackagingError;
}

/** Only the top level counts: deeper metadata belongs to vendored packages, or to tests. */
export function searchForMetadata({ packageType, project }: DistributionName): MetadataSearch {
  const isWheel = packageType === "bdist_wheel";
  const pattern = isWheel ? /^([^/]+)\.dist-info\/METADATA$/ : /^(?:\.\/)?([^/]+)\/PKG-INFO$/;
  let found: string | undefined;
  let foreign: string | undefined;

  return {
    offer(path) {
      const folder = pattern.exec(path)?.[1];
      if (folder === undefined || folder === "." || folder === "..") return false;
      if (isWheel && !isFolderOf(project, folder)) {
        foreign = path;
        return false;
      }
      if (found !== undefined) {
        throw new PackagingError(
          "invalid_archive",
          `The archive holds its metadata more than once: ${quote(found)} and ${quote(path)}.`,
        );
      }
      found = path;
      return true;
    },
    missing() {
      const wanted = isWheel
        ? `.dist-info/METADATA file for the project ${quote(project)}`
        : "PKG-INFO file in its top folder";
      const instead = foreign === undefined ? "" : `, only ${quote(foreign)}`;
      return new PackagingError("invalid_archive", `The archive has no ${wanted}${instead}.`);
    },
  };
}

/** The folder is `name-version`. Old tools left dashes in the one or the other. */
function isFolderOf(project: string, folder: string): boolean {
  const names = [folder.replace(/-[^-]*$/, ""), folder.replace(/-\d.*/s, "")];
  return names.some((name) => normalizeName(name) === project);
}
