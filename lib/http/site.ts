import type { Request, Response } from "express";
import type { Lenient } from "../options/lenient.js";
import type { Awaitable, Index, Internals, Principal, RegistryError } from "../registry/index.js";
import type { SiteOptions, WebOptions } from "../schemas/options.js";
import type { Mounts } from "./mounts.js";

/** Finds the host's user behind a request that carries none of our tokens. No answer: anonymous. */
export type Authenticate = (request: Request) => Awaitable<Principal | null | undefined>;

/** What each router takes. `baseUrl`, `apiVersion` and each key of `web` default to the registry's. */
export interface RouterOptions extends Lenient<SiteOptions> {
  authenticate?: Authenticate | undefined;
}

/** An index as one router shows it. */
export interface Site extends Internals {
  /** Without a trailing slash. */
  readonly baseUrl: string | undefined;
  readonly apiVersion: "1.1" | "1.4";
  readonly authenticate: Authenticate | undefined;
  readonly web: Readonly<WebOptions>;
  /** All the indexes under the same mount, when there are several. */
  readonly neighbours: readonly Index[];
  readonly mounts: Mounts;
}

/** Writes a refusal as a response. */
export type SendError = (request: Request, response: Response, error: RegistryError) => void;

/** One method on one path. Paths have only literal and `:name` segments, to suit Express 4 and 5. */
export interface Route {
  readonly method: "get" | "post" | "put" | "delete" | "all";
  readonly path: string;
  /** A `RegistryError` that it throws is rendered. Any other error goes to the host. */
  readonly handle: (request: Request, response: Response) => Promise<void>;
  /** For clients that need errors in another form than our JSON. */
  readonly sendError?: SendError;
}

/** A group of routes that can be mounted alone. */
export interface Area {
  /** The name of its router, for messages. */
  readonly name: string;
  /** Whether it is of no use over a bare source. */
  readonly needsAdapter?: boolean;
  /** Whether all indexes share it, so that it is not repeated under each. */
  readonly isShared?: boolean;
  routes(site: Site): readonly Route[];
}
