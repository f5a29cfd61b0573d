import type { Request } from "express";
import { LRUCache } from "lru-cache";
import Negotiator from "negotiator";

const REMEMBERED_HEADERS = {
  maxSize: 16 * 1024,
  sizeCalculation: (_: unknown, key: string) => key.length + 1,
};

/**
 * Makes a function that picks, by Accept, the best of some media types, the first winning a tie.
 * Clients send few distinct headers, so the answers are remembered.
 */
export function mediaTypeChooser(
  offers: readonly string[],
): (request: Request) => string | undefined {
  // With a charset, an offer matches an Accept that names one as well as one that does not.
  const offered = offers.map((type) => `${type};charset=utf-8`);
  const choices = new LRUCache<string, number>({
    ...REMEMBERED_HEADERS,
    memoMethod: (accept) =>
      offered.indexOf(new Negotiator({ headers: { accept } }).mediaType(offered) ?? ""),
  });
  return (request) => offers[choices.memo(request.headers.accept || "*/*")];
}

const gzipChoices = new LRUCache<string, boolean>({
  ...REMEMBERED_HEADERS,
  memoMethod: (header) =>
    new Negotiator({ headers: { "accept-encoding": header } }).encodings(["gzip"]).length > 0,
});

/** Whether the client takes a gzipped body. */
export function acceptsGzip(request: Request): boolean {
  const header = request.headers["accept-encoding"];
  return header !== undefined && gzipChoices.memo(header);
}
