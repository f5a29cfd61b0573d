import { LRUCache } from "lru-cache";
import { PackagingError } from "../../../lib/python/errors.js";
import type { Bucket } from "../bucket.js";
import { Refusal } from "../outage.js";
import type { Catalog } from "./catalog.js";
import type { DigestCache } from "./digest-cache.js";
import {
  contentOf,
  metadataFacts,
  ObjectGone,
  provesUnrelated,
  readDigests,
  readMetadata,
} from "./file-content.js";
import type { ListedFile } from "./listed-file.js";

const METADATA_MEMORY_BYTES = 16 * 2 ** 20;

interface Surroundings {
  readonly bucket: Bucket;
  readonly cache: DigestCache;
  readonly catalog: Catalog;
  readonly closing: AbortSignal;
  readonly report: (problem: string, cause: unknown) => void;
  /** Lists the bucket again, because the last listing has proved out of date. */
  readonly refresh: () => Promise<void>;
}

/** Reads files for their metadata and digests, and tells the catalog. */
export class Inspector {
  readonly #metadata = new LRUCache<string, Buffer>({
    maxSize: METADATA_MEMORY_BYTES,
    sizeCalculation: (bytes) => bytes.length + 256,
  });

  constructor(private readonly surroundings: Surroundings) {}

  /** Rejects if the whole bucket is out of reach, which is no fault of the file. */
  async inspect(file: ListedFile): Promise<void> {
    const { bucket, catalog, refresh } = this.surroundings;
    const isListed = (): boolean => catalog.file(file.object.id) === file;
    try {
      if (isListed()) await this.#read(file);
    } catch (firstError) {
      await (firstError instanceof ObjectGone && !file.failure ? refresh() : bucket.check());
      if (!isListed()) return;
      if (file.failure) return this.#noteFailure(file, firstError);
      await this.#read(file).catch((error: unknown) => this.#noteFailure(file, error));
    }
  }

  /** The verbatim core metadata of a file, or `undefined` if the file has since gone. */
  async metadataOf(file: ListedFile): Promise<Buffer | undefined> {
    const { bucket, cache } = this.surroundings;
    const { id } = file.object;
    try {
      const bytes =
        this.#metadata.get(id) ??
        (await cache.get(id))?.metadata ??
        (await readMetadata(await contentOf(bucket, file.object), file));
      this.#metadata.set(id, bytes);
      return bytes;
    } catch (error) {
      if (error instanceof ObjectGone) return undefined;
      throw error;
    }
  }

  async #read(file: ListedFile): Promise<void> {
    const { bucket, cache, catalog, closing } = this.surroundings;
    const cached = await cache.get(file.object.id);
    if (cached) {
      const { digests, metadata } = cached;
      if (metadata) await this.#describe(file, async () => metadata);
      return catalog.update(file, { digests, unrelated: !digests, failure: undefined });
    }
    const content = await contentOf(bucket, file.object);
    const metadata = await this.#describe(file, () => readMetadata(content, file));
    const digests = file.unrelated ? undefined : await readDigests(content, closing);
    await cache.set(file.object.id, { digests, metadata });
    catalog.update(file, { digests, failure: undefined });
  }

  /** Only a refusal hides a file: in an outage, that would send installers to an older version. */
  #noteFailure(file: ListedFile, error: unknown): void {
    const { bucket, catalog, report } = this.surroundings;
    const failure = error instanceof Refusal || error instanceof ObjectGone ? "refused" : "outage";
    if (file.failure === failure || file.failure === "refused") return;
    catalog.update(file, { failure });
    const fate =
      failure === "refused" ? "is left out, as it cannot be read" : "cannot be read for now";
    report(`${bucket.address}${file.object.key} ${fate}`, error);
  }

  /** Shows a file's metadata at once, since hashing a big one takes far longer. */
  async #describe(file: ListedFile, read: () => Promise<Buffer>): Promise<Buffer | undefined> {
    const { bucket, catalog, report } = this.surroundings;
    try {
      const bytes = await read();
      const metadata = metadataFacts(bytes, file);
      this.#metadata.set(file.object.id, bytes);
      if (!file.metadata) catalog.update(file, { metadata });
      return bytes;
    } catch (error) {
      if (!(error instanceof PackagingError)) throw error;
      if (provesUnrelated(error, file)) catalog.update(file, { unrelated: true });
      const fate = file.unrelated ? "is ignored" : "is served without metadata";
      report(`${bucket.address}${file.object.key} ${fate}`, error);
      return undefined;
    }
  }
}
