import {
  type Catalog,
  type Download,
  type ProjectView,
  RegistryError,
} from "../../registry/index.js";
import { algorithmsFor, readChecked } from "./checks.js";
import type { Destination, Holding } from "./gather.js";
import type { Pin } from "./locks/lock.js";
import type { Report } from "./report.js";

/** The destination of `prefetch`. Reading a file through the index is what caches it. */
export function upstreamCache(report: Report): Destination {
  async function cache(download: Download, pins: readonly Pin[]): Promise<Holding> {
    const isStored = async (): Promise<boolean> =>
      (await download.view.upstream?.holdsBlob(download.blob.key)) ?? true;
    const isNew = !(await isStored());
    const found = await readChecked(download, algorithmsFor(download, pins), ({ length }) =>
      report.advance({ bytes: length }),
    );
    // The index serves a file even when it cannot store it, which is no use here.
    if (await isStored()) return { ...found, isNew };
    throw new RegistryError("storage_unavailable", "It was fetched, but could not be stored.");
  }

  return {
    async take(catalog, project, { file, pins }) {
      const held = await cache(await catalog.download(project, file.filename), pins);
      // pip gives up on a file whose page promises metadata that does not come.
      if (file.coreMetadata) {
        await cache(await catalog.download(project, `${file.filename}.metadata`), []);
      }
      return held;
    },
    finish(catalog, view) {
      const earlier = askedBefore(catalog, view);
      if (earlier === undefined) return;
      report.warn(
        `${earlier} is asked first for names that a later upstream has, so those cannot be looked up while it is down. Give it an allow or deny list.`,
      );
    },
  };
}

/** The URL of an upstream that must say that it lacks a project, before the cached page is used. */
function askedBefore({ index }: Catalog, { layers, row }: ProjectView): string | undefined {
  const owner = layers.at(-1)?.upstream;
  const first = index.lineage
    .flatMap(({ upstreams }) => upstreams)
    .find((each) => !each.barredBy(row.name));
  return owner && first?.id !== owner.id ? first?.url : undefined;
}
