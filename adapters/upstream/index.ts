import type { Adapter, Project, Source } from "../../lib/storage/index.js";
import { UpstreamClient } from "./client.js";
import type { Context } from "./context.js";
import { evict, type Evicted, type Eviction } from "./evict.js";
import { FileCache } from "./file-cache.js";
import type { JsonObject } from "./json-listing.js";
import type { Page } from "./page.js";
import { ResourceCache } from "./resource-cache.js";
import { documentResource, PAGE_PREFIX, pageResource } from "./resources.js";
import { type ConnectionOptions, resolveSettings } from "./settings.js";
import { Shelf } from "./shelf.js";

/** What {@link upstreamSource} needs. */
export interface UpstreamSourceOptions
  extends ConnectionOptions, Partial<Pick<Context, "isPrivate" | "onFailure">> {
  /** Where pages and files are kept. It is not closed with the source. */
  readonly cache: Adapter;
}

/** Another index as a source. It lists no projects, and applies no policy. */
export interface UpstreamSource extends Source {
  /** Whether the upstream has ever given us a page for the name. */
  hasServed(name: string): Promise<boolean>;
  /** The upstream's JSON API document, as it sent it. */
  getDocument(name: string, version?: string): Promise<JsonObject | undefined>;
  /** The length of a blob, from the cache or else from the start of its download. */
  measureBlob(key: string): Promise<number | undefined>;
  evict(eviction: Eviction): Promise<Evicted>;
  close(): Promise<void>;
}

// Only such a name is put in a URL or a record's id.
const NORMALISED_NAME = /^(?!-)[a-z0-9-]{1,255}$/;
const LONGEST_VERSION = 255;

/** Reads through to a PEP 503 or PEP 691 index, and keeps what it has seen in `cache`. */
export function upstreamSource(options: UpstreamSourceOptions): UpstreamSource {
  const { isPrivate = async () => false, onFailure = () => undefined } = options;
  const settings = resolveSettings(options);
  const client = new UpstreamClient(settings);
  const shelf = new Shelf(options.cache);
  const context: Context = { settings, client, shelf, isPrivate, onFailure };
  const resources = new ResourceCache(context);
  const getPage = async (name: string): Promise<Page | undefined> =>
    NORMALISED_NAME.test(name) ? resources.get(pageResource(settings.simpleUrl, name)) : undefined;
  const files = new FileCache(context, getPage);

  return {
    listProjects: async () => [],
    async getProject(name, query) {
      const project = (await getPage(name))?.project;
      return project && query?.release !== undefined ? narrow(project, query.release) : project;
    },
    async getDocument(name, version) {
      const isAskable = NORMALISED_NAME.test(name) && (version ?? "").length <= LONGEST_VERSION;
      if (!settings.jsonUrl || !isAskable) return undefined;
      return resources.get(documentResource(settings.jsonUrl, name, version));
    },
    hasServed: async (name) =>
      NORMALISED_NAME.test(name) && (await shelf.get(PAGE_PREFIX + name)) !== undefined,
    openBlob: (key, range) => files.open(key, range),
    measureBlob: (key) => files.measure(key),
    evict: (eviction) => evict(shelf, eviction),
    async close() {
      await client.close();
      await Promise.all([resources.settle(), files.settle()]);
    },
  };
}

function narrow(project: Project, release: string): Project {
  return {
    ...project,
    releases: project.releases.filter(({ key }) => key === release),
    files: project.files.filter((file) => file.release === release),
  };
}
