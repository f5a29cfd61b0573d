import type { BlobReference, FileRow } from "../../storage/index.js";
import { discardBlobs, newBlobKey, putSmallBlob } from "../blobs.js";
import { adapterOf, type Core } from "../core.js";
import type { InspectedUpload } from "./upload.js";

/** The fields of a file's row that point at blobs. */
export type FileBlobs = Pick<FileRow, "blob" | "coreMetadata" | "signature" | "provenance">;

/** The blobs that one upload stores ahead of its commit. */
export class UploadBlobs {
  readonly #writes = new Map<string, Promise<unknown>>();
  #details: Promise<BlobReference> | undefined;

  constructor(
    private readonly core: Core,
    private readonly upload: InspectedUpload,
  ) {}

  /** Stores the file and what stands beside it. `provenance` has been verified. */
  async putFile(provenance: Buffer | undefined): Promise<FileBlobs> {
    const { file, name, ownMetadata, signature: signatureBytes } = this.upload;
    const blob = newBlobKey();
    const hints = { size: file.size, localPath: file.path };
    const [coreMetadata, signature, attested] = await Promise.all([
      name.packageType === "bdist_wheel" ? this.#putSmall(ownMetadata) : undefined,
      signatureBytes && this.#putSmall(signatureBytes),
      provenance && this.#putSmall(provenance),
      this.#track(blob, adapterOf(this.core).putBlob(blob, file.open(), hints)),
    ]);
    return {
      blob,
      coreMetadata,
      signature,
      provenance: attested && { ...attested, verified: true },
    };
  }

  /** Stores the metadata for a new release, once however often it is asked. */
  putDetails(): Promise<BlobReference> {
    return (this.#details ??= this.#putSmall(Buffer.from(JSON.stringify(this.upload.metadata))));
  }

  /** Deletes all that was stored, but for the keys that a commit refers to. */
  async discardExcept(kept: readonly string[]): Promise<void> {
    await Promise.allSettled(this.#writes.values());
    const unused = [...this.#writes.keys()].filter((key) => !kept.includes(key));
    await discardBlobs(this.core, unused);
  }

  #putSmall(bytes: Buffer): Promise<BlobReference> {
    const key = newBlobKey();
    return this.#track(key, putSmallBlob(this.core, bytes, key));
  }

  #track<Result>(key: string, write: Promise<Result>): Promise<Result> {
    this.#writes.set(key, write);
    return write;
  }
}
