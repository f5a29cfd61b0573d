import type { Request } from "express";
import type { Caller, Catalog, Operations, RegistryError } from "../../../registry/index.js";
import type { Content } from "../html.js";
import type { Link } from "../layout.js";
import type { ViewedSite } from "../viewer.js";
import type { Entries } from "./entries.js";

/** One signed-in person's request for a page. */
export interface Visit {
  readonly site: ViewedSite;
  readonly request: Request;
  readonly catalog: Catalog;
  readonly caller: Caller;
  /** The same operations that the API calls, with this person's permissions. */
  readonly operations: Operations;
  readonly link: Link;
  /** Set while the page is shown again, because what was sent from it was refused. */
  readonly refusal?: Refusal;
  /** Gives an element an id that no other on the page has. */
  newId(): string;
}

/** A form that was sent, and why nothing came of it. */
export interface Refusal {
  readonly typed: Entries;
  readonly error: RegistryError;
  /** Whether the form is still on the page, and so has shown the reason. */
  isShown: boolean;
}

/** What a page shows. */
export interface View {
  readonly title: string;
  readonly banner: Content;
  readonly body: Content;
  /** By default 200. */
  readonly status?: number;
}

/** What one kind of form does. */
export interface Action {
  /** What the next page says. It is fixed text, since anybody can write a link that shows it. */
  readonly done?: string;
  /** The browser then loads this page again, or the path that is returned. A view is shown at once. */
  run(visit: Visit, typed: Entries): Promise<View | string | void>;
}

/** A page for people who are signed in. It is made for each request, and never kept. */
export interface FormPage {
  /** Refuses whoever may not see it. */
  show(visit: Visit): Promise<View>;
  /** By the `intent` of each form. The operation that one calls decides who may use it. */
  readonly actions?: Readonly<Record<string, Action>>;
  /** What to say on arriving from another page's action, by its `intent`. */
  readonly arrivals?: Readonly<Record<string, string>>;
}
