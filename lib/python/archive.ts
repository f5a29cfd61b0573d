import type { ArchiveLimits } from "./archive-limits.js";
import { PackagingError, quote } from "./errors.js";
import { parseFilename } from "./filename.js";
import { searchForMetadata, type MetadataFile } from "./metadata-search.js";
import { ReadFailure, type RandomAccess } from "./random-access.js";
import { readFromTarGz } from "./tar-gz.js";
import { readFromZip } from "./zip.js";

export { DEFAULT_ARCHIVE_LIMITS } from "./archive-limits.js";
export type { ArchiveLimits, MetadataFile, RandomAccess };

/**
 * Finds a wheel's `METADATA` or an sdist's `PKG-INFO`, without unpacking the archive.
 *
 * @param project As for `parseFilename`.
 * @throws {PackagingError} For a fault in the file. Errors of `content` pass through unchanged.
 */
export async function readMetadataFile(
  content: RandomAccess,
  filename: string,
  limits: ArchiveLimits,
  project?: string,
): Promise<MetadataFile> {
  const search = searchForMetadata(parseFilename(filename, project));
  const [format, read] = /\.gz$/i.test(filename) ? ["tar.gz", readFromTarGz] : ["zip", readFromZip];
  const metadata = await read(content, search, limits).catch((error: Error) => {
    if (error instanceof ReadFailure) throw error.cause;
    if (error instanceof PackagingError) throw error;
    // The zip library's messages can hold an entry's name, which is the sender's text.
    const reason = error.message
      .slice(0, 300)
      .replace(/[^ -~]/g, "?")
      .replace(/\.$/, "");
    throw new PackagingError(
      "invalid_archive",
      `The file ${quote(filename)} is not a valid ${format} archive: ${reason}.`,
      { cause: error },
    );
  });
  if (metadata === undefined) throw search.missing();
  return metadata;
}
