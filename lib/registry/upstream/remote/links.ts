import { unescape } from "node:querystring";

/** A file as an upstream page lists it, whichever form the page has. */
export interface Link {
  readonly filename: string;
  /** Absolute, without fragment or credentials. */
  readonly url: string;
  readonly hashes: Hashes;
  readonly size?: number;
  readonly uploadTime?: string;
  readonly requiresPython?: string;
  /** The reason, which may be empty, when the file is yanked. */
  readonly yanked?: string;
  /** The hashes of its core metadata, if any, when the upstream serves that. */
  readonly coreMetadata?: Hashes;
}

/** Digests by the name of their algorithm, as the upstream wrote them. */
export type Hashes = Readonly<Record<string, string>>;

/** What a project page says. */
export interface Listing {
  readonly apiVersion?: string;
  readonly status?: string;
  readonly statusReason?: string;
  readonly links: readonly Link[];
}

/** The URL to fetch for a link. */
export function bareUrl(url: URL): string {
  if (!/[@#]/.test(url.href)) return url.href;
  return Object.assign(new URL(url), { username: "", password: "", hash: "" }).href;
}

/** Gives the URL to fetch for a link and its fragment, or `undefined` if it is no URL. */
export type ResolveUrl = (href: string) => { url: string; fragment: string } | undefined;

/** Nothing in it is escaped or taken out by a URL parser. */
const PLAIN_PATH = /^[\w.+/-]*$/;

/** Resolves a page's links. A plain path on the origin of the link before needs no parser. */
export function urlResolver({ href: base, origin }: URL): ResolveUrl {
  let root = `${origin}/`;
  return (href) => {
    const isPlain =
      href.startsWith(root) && PLAIN_PATH.test(href.slice(root.length)) && !href.includes("/.");
    if (isPlain) return { url: href, fragment: "" };
    const url = URL.parse(href, base);
    if (!url) return undefined;
    if (/^https?:$/.test(url.protocol)) root = `${url.origin}/`;
    return { url: bareUrl(url), fragment: url.hash };
  };
}

/** The hashes in a URL's fragment or an attribute, whether or not it is percent-encoded. */
export function hashesInText(text: string): Hashes {
  const pairs = unescape(text).matchAll(/(?:^|[#&])\s*([\w-]+)=([^#&]+)/g);
  return Object.fromEntries([...pairs].map(([, name = "", digest = ""]) => [name, digest]));
}

/** A number of bytes, or `undefined` for anything else. */
export function byteCount(value: unknown): number | undefined {
  const count = typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value;
  return typeof count === "number" && Number.isSafeInteger(count) && count >= 0 ? count : undefined;
}
