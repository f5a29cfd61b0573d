import type { CoreMetadata } from "../../python/metadata.js";
import type { Provenance } from "../../schemas/provenance.js";
import type { BlobReference, FileRow } from "../../storage/index.js";
import type { Caller } from "../access/caller.js";
import { damagedBlob, openBlob, readBlob } from "../catalog/blobs.js";
import type { Catalog } from "../catalog/catalog.js";
import type { ReleaseView } from "../catalog/part.js";
import type { ProjectView } from "../catalog/project-view.js";
import type { Index } from "../kernel/deployment.js";
import { guard } from "../kernel/outages.js";
import type { NewBlobs } from "../projects/blobs.js";
import { askHost, type BeforePublish } from "./host-check.js";
import { inspect } from "./inspect.js";
import type { Spool, SpooledFile } from "./spool.js";

/** What a promotion needs of the deployment's uploads. */
export interface PromotionTools {
  readonly spool: Spool;
  readonly beforePublish: BeforePublish | undefined;
}

/** A release, in the index that stores it. */
export interface Original {
  readonly catalog: Catalog;
  readonly view: ProjectView;
  readonly release: ReleaseView;
}

/**
 * Copies a release's blobs to new keys, and checks each against its hash. Two indexes cannot share
 * a blob, since a deletion removes blobs at once.
 */
export class ReleaseCopy {
  constructor(
    private readonly original: Original,
    private readonly to: Index,
    private readonly caller: Caller,
    private readonly tools: PromotionTools,
    private readonly blobs: NewBlobs,
  ) {}

  /** The file's row with its new blobs, if the host lets it into the other index. */
  async file(file: FileRow): Promise<FileRow> {
    const { view } = this.original;
    const spooled = await guard(async () =>
      this.tools.spool.write(await openBlob(view, file.blob)),
    );
    try {
      if (spooled.digests.sha256 !== file.digests.sha256) throw damagedBlob();
      await this.#askHost(file, spooled);
      return {
        ...file,
        blob: await this.blobs.put(spooled.open, { size: spooled.size, localPath: spooled.path }),
        coreMetadata: await this.blob(file.coreMetadata),
        signature: await this.blob(file.signature),
        provenance: await this.blob(file.provenance),
      };
    } finally {
      await spooled.discard();
    }
  }

  /** The same reference to a copy of a small blob. */
  async blob<Reference extends BlobReference>(given?: Reference): Promise<Reference | undefined> {
    if (given === undefined) return undefined;
    const copy = await this.blobs.putBytes(await readBlob(this.original.view, given.key));
    if (copy.sha256 !== (given.sha256 ?? copy.sha256)) throw damagedBlob();
    return { ...given, ...copy };
  }

  async #askHost(file: FileRow, spooled: SpooledFile): Promise<void> {
    const { beforePublish } = this.tools;
    if (beforePublish === undefined) return;
    const { catalog, view, release } = this.original;
    const { filename, packageType } = file;
    const upload = await inspect(this.to.settings.limits, { filename, file: spooled });
    const metadata = (await catalog.metadata(view, release)).fields as CoreMetadata;
    const attested = file.provenance?.verified ? await catalog.provenance(view, file) : undefined;
    const provenance = attested && (JSON.parse(attested.toString()) as Provenance);
    await askHost(
      beforePublish,
      this.caller,
      { ...upload, declared: { metadata, packageType, digests: {} } },
      { provenance, index: this.to.name, promotedFrom: view.index.name },
    );
  }
}
