import type { JournalRequest } from "../schemas/manage.js";
import { type AdvisoryOperations, advisoryOperations } from "./advisories/operations.js";
import type { Caller } from "./caller.js";
import type { Core } from "./core.js";
import type { RegistryEvent } from "./events.js";
import { readJournal } from "./journal.js";
import { type ObservationOperations, observationOperations } from "./observations.js";
import { type ProjectOperations, projectOperations } from "./projects/operations.js";
import { type ProvenanceOperations, provenanceOperations } from "./provenance/operations.js";
import { type PublisherOperations, publisherOperations } from "./publishers/operations.js";
import { type TokenOperations, tokenOperations } from "./tokens/operations.js";
import { type UpstreamOperations, upstreamOperations } from "./upstream/operations.js";

/** All that can be done to an index on somebody's behalf. A refusal is a `RegistryError`. */
export interface Operations extends ProjectOperations, UpstreamOperations {
  readonly tokens: TokenOperations;
  readonly observations: ObservationOperations;
  readonly advisories: AdvisoryOperations;
  readonly publishers: PublisherOperations;
  readonly provenance: ProvenanceOperations;
  /**
   * Reads the audit log, oldest first. Pass the last position seen as `after`, and no entry is ever
   * missed, whichever process wrote it.
   */
  readJournal(request?: JournalRequest): Promise<RegistryEvent[]>;
}

/** Binds every operation to a caller. */
export function operationsFor(core: Core, caller: Caller): Operations {
  return {
    ...projectOperations(core, caller),
    ...upstreamOperations(core, caller),
    tokens: tokenOperations(core, caller),
    observations: observationOperations(core, caller),
    advisories: advisoryOperations(core, caller),
    publishers: publisherOperations(core, caller),
    provenance: provenanceOperations(core, caller),
    readJournal: (request) => readJournal(core, caller, request),
  };
}
