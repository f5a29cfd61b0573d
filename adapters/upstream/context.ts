import type { UpstreamClient } from "./client.js";
import type { FailureListener } from "./failures.js";
import type { Settings } from "./settings.js";
import type { Shelf } from "./shelf.js";

/** What the parts of an upstream source share. */
export interface Context {
  readonly settings: Settings;
  readonly client: UpstreamClient;
  readonly shelf: Shelf;
  /** Asked before a name is sent upstream. If it says yes, or rejects, the name is not sent. */
  readonly isPrivate: (name: string) => Promise<boolean>;
  readonly onFailure: FailureListener;
}
