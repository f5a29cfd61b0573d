import type { Request } from "express";

/** A `:name` segment of the route's path, decoded once. */
export function param(request: Request, name: string): string {
  return String(request.params[name]);
}

/** The query string with its `?`, or nothing. */
export function searchOf({ url }: Request): string {
  const start = url.indexOf("?");
  return start < 0 ? "" : url.slice(start);
}

/** The query, read here so that the host's choice of query parser changes nothing. */
export function queryOf(request: Request): URLSearchParams {
  return new URLSearchParams(searchOf(request));
}
