import type { RequestHandler } from "express";
import type { IncomingHttpHeaders } from "node:http";
import { searchOf } from "../http/links.js";

/** A request as it reached a test index. */
export interface RecordedRequest {
  readonly method: string;
  /** As it was sent, without the query. */
  readonly path: string;
  /** The query with its `?`, or the empty string. */
  readonly search: string;
  /** By name in lower case. */
  readonly headers: IncomingHttpHeaders;
  /** `undefined` until an answer begins, and for good if the connection is cut before that. */
  status: number | undefined;
}

/** Adds each request to a list as it arrives. */
export function recordInto(requests: RecordedRequest[]): RequestHandler {
  return (request, response, next) => {
    const { method, path, headers } = request;
    const recorded: RecordedRequest = {
      method,
      path,
      search: searchOf(request),
      headers: { ...headers },
      status: undefined,
    };
    requests.push(recorded);
    // Node has no event for this, and a client may have its whole answer before "finish".
    const writeHead = response.writeHead.bind(response);
    response.writeHead = ((...given: Parameters<typeof writeHead>) => {
      [recorded.status] = given;
      return writeHead(...given);
    }) as typeof writeHead;
    next();
  };
}
