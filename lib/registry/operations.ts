import type { JournalRequest } from "../schemas/manage.js";
import type { Caller } from "./access/caller.js";
import type { FeatureOperations, FeatureStates, RegistryEvent } from "./features.js";
import { features } from "./features.js";
import type { Index } from "./kernel/deployment.js";
import { readJournal } from "./projects/journal.js";

/** All that can be done to an index on somebody's behalf. A refusal is a `RegistryError`. */
export interface Operations extends FeatureOperations {
  /**
   * Reads the audit log, oldest first unless `order` says otherwise. Pass the last position seen as
   * `after`, and no entry is ever missed, whichever process wrote it.
   */
  readJournal(request?: JournalRequest): Promise<RegistryEvent[]>;
}

/** Binds every operation to a caller. */
export function operationsFor(index: Index, states: FeatureStates, caller: Caller): Operations {
  const kept = Object.values(states);
  const parts = features.map((each, at) =>
    each.operations?.(index, caller as never, kept[at] as never),
  );
  return {
    ...(Object.assign({}, ...parts) as FeatureOperations),
    readJournal: (request) => readJournal(index, caller, request) as Promise<RegistryEvent[]>,
  };
}
