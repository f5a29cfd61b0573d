import { Readable } from "node:stream";
import { timestamp } from "../../storage/index.js";
import { requireWriter } from "../access.js";
import type { Caller } from "../caller.js";
import type { Core } from "../core.js";
import { RegistryError } from "../errors.js";
import { type Published, publishUpload } from "./publish.js";
import { spool } from "./spool.js";

/** A wheel or sdist to publish from code. */
export interface Distribution {
  readonly filename: string;
  /** Its bytes, or a stream of them. */
  readonly content: Uint8Array | AsyncIterable<Uint8Array>;
  /** A detached PGP signature, served at the file's URL plus `.asc`. */
  readonly signature?: Uint8Array;
  /** PEP 740 attestations, which are verified as an upload's are. */
  readonly attestations?: readonly object[];
  /** When it was first published, for a file that comes from another index. By default, now. */
  readonly uploadedAt?: Date;
}

/** Publishes a file with the metadata inside it, under the same rules as an upload. */
export async function publishDistribution(
  core: Core,
  caller: Caller,
  { filename, content, signature, attestations, uploadedAt }: Distribution,
): Promise<Published> {
  requireWriter(caller);
  const chunks = content instanceof Uint8Array ? Readable.from([content]) : content;
  if (typeof filename !== "string" || !(Symbol.asyncIterator in Object(chunks))) {
    const message = "A distribution needs a filename, and bytes or a stream as its content.";
    throw new RegistryError("invalid_request", message);
  }
  // Until it is read, a stream that fails to open must not raise an unhandled error.
  if (chunks instanceof Readable) chunks.on("error", () => undefined);
  const file = await spool(core, chunks);
  try {
    return await publishUpload(core, caller, {
      filename,
      file,
      signature: signature && Buffer.from(signature),
      attestations: attestations && JSON.stringify(attestations),
      uploadedAt: uploadedAt && timestamp(uploadedAt),
    });
  } finally {
    await file.discard();
  }
}
