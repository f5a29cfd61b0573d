import { Readable } from "node:stream";
import { type Promotion, promotionRequestSchema } from "../../schemas/indexes.js";
import type { Caller } from "../access/caller.js";
import { requireUploadsTo, requireWriter } from "../access/permissions.js";
import type { Deployment, Index } from "../kernel/deployment.js";
import { inputCheck, RegistryError } from "../kernel/errors.js";
import type { Feature, FeatureState } from "../kernel/feature.js";
import { storedTime, type Time } from "../kernel/times.js";
import type { Verification } from "../trust/provenance/provenance.js";
import { UploadSlots } from "./admission.js";
import type { BeforePublish } from "./host-check.js";
import type { IndexImportReport, IndexImportRequest } from "./import/request.js";
import type { Upload } from "./inspect.js";
import { type Published, publishUpload } from "./publish.js";
import type { PromotionTools } from "./release-copy.js";
import { Spool } from "./spool.js";

/** A wheel or sdist to publish from code. */
export interface Distribution {
  readonly filename: string;
  /** Its bytes, or a stream of them. */
  readonly content: Uint8Array | AsyncIterable<Uint8Array>;
  /** A detached PGP signature, served at the file's URL plus `.asc`. */
  readonly signature?: Uint8Array | undefined;
  /** PEP 740 attestations, which are verified as an upload's are. */
  readonly attestations?: readonly object[] | undefined;
  /** When it was first published, for a file that comes from another index. By default, now. */
  readonly uploadedAt?: Time | undefined;
}

/** Publishing from code. */
export interface PublishingOperations {
  /** Publishes a wheel or sdist with the metadata inside it. The first publisher owns a project. */
  publish(distribution: Distribution): Promise<Published>;
  /**
   * Copies a release to another index, where all its files appear at once, with their times,
   * uploaders and provenance. It needs the right to publish there. Doing it again changes nothing.
   */
  promote(project: string, version: string, request: { to: string }): Promise<Promotion>;
  /**
   * Copies another simple index, with its upload times, yanks and owners. A file that cannot be
   * taken is in the report, and the others go on. Doing it again fetches only what is missing.
   */
  importIndex(request: IndexImportRequest): Promise<IndexImportReport>;
}

/** What one deployment's uploads share. */
export interface Uploads extends FeatureState, PromotionTools {
  readonly slots: UploadSlots;
  publish(index: Index, caller: Caller, upload: Upload): Promise<Published>;
}

const checkPromotion = inputCheck("promotion", promotionRequestSchema);

/** Taking files in: from an upload form, from code, or from another index. */
export const publishing = {
  hooks: ["beforePublish"],
  start(
    { settings, adapter }: Deployment,
    { beforePublish }: { beforePublish?: BeforePublish },
    { provenance: { verifier } }: { provenance: Verification },
  ): Uploads {
    const spool = new Spool(settings);
    return {
      slots: new UploadSlots(settings.limits),
      spool,
      beforePublish,
      publish: (index, caller, upload) =>
        publishUpload(index, caller, { verifier, beforePublish }, upload),
      ready: async () => adapter && spool.prepare(),
    };
  },
  operations: (index: Index, caller: Caller, uploads: Uploads): PublishingOperations => ({
    publish: (distribution) => publishDistribution(index, caller, uploads, distribution),
    promote: (project, version, request) =>
      uploads.slots.admit(caller, async () => {
        requireWriter(caller);
        const { to } = checkPromotion(request);
        return (await import("./lazy.js")).promote(index, caller, uploads, {
          project,
          version,
          to,
        });
      }),
    importIndex: async (request) =>
      (await import("./import/lazy.js")).importIndex(index, caller, uploads, request),
  }),
} satisfies Feature;

async function publishDistribution(
  index: Index,
  caller: Caller,
  uploads: Uploads,
  { filename, content, signature, attestations, uploadedAt }: Distribution,
): Promise<Published> {
  requireWriter(caller);
  requireUploadsTo(index, caller);
  const time = uploadedAt === undefined ? undefined : storedTime("uploadedAt", uploadedAt);
  const chunks = content instanceof Uint8Array ? Readable.from([content]) : content;
  if (typeof filename !== "string" || !(Symbol.asyncIterator in Object(chunks))) {
    const message = "A distribution needs a filename, and bytes or a stream as its content.";
    throw new RegistryError("invalid_request", message);
  }
  // Until it is read, a stream that fails to open must not raise an unhandled error.
  if (chunks instanceof Readable) chunks.on("error", () => undefined);
  const file = await uploads.spool.write(chunks);
  try {
    return await uploads.publish(index, caller, {
      filename,
      file,
      signature: signature && Buffer.from(signature),
      attestations: attestations && JSON.stringify(attestations),
      uploadedAt: time,
    });
  } finally {
    await file.discard();
  }
}
