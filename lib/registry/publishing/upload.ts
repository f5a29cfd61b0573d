import type { FileDigests } from "../../python/digests.js";
import type { DistributionName } from "../../python/filename.js";
import type { CoreMetadata } from "../../python/metadata.js";
import type { SpooledFile } from "./spool.js";

/** What a publisher says about a file, all of which is checked against it. */
export interface Declaration {
  readonly metadata: CoreMetadata;
  readonly packageType: DistributionName["packageType"];
  readonly digests: Partial<FileDigests>;
}

/** A file that somebody wants published. */
export interface Upload {
  readonly filename: string;
  readonly file: SpooledFile;
  /** From an upload form. Without it, the metadata is the file's own. */
  readonly declared?: Declaration;
  readonly comment?: string;
  /** A detached PGP signature. */
  readonly signature?: Buffer;
  /** PEP 740 attestations, as the JSON text of an array. */
  readonly attestations?: string;
  readonly uploadedAt?: string;
}

/** An upload that is a sound distribution, whoever sent it. */
export interface InspectedUpload extends Upload {
  readonly name: DistributionName;
  /** What is stored: the declared metadata, or else the file's own. */
  readonly metadata: CoreMetadata;
  /** The metadata inside the file, verbatim. Parsed, that of many uploads could fill the heap. */
  readonly ownMetadata: Buffer;
}
