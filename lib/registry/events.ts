import type { JournalEntry } from "../storage/index.js";
import type { AdvisoryEvents } from "./advisories/operations.js";
import type { Logger } from "./logger.js";
import type { ObservationEvents } from "./observations.js";
import type { ProjectEvents } from "./projects/operations.js";
import type { ProvenanceEvents } from "./provenance/operations.js";
import type { PublisherEvents } from "./publishers/operations.js";
import type { TokenEvents } from "./tokens/operations.js";

/** The details of each event, by its name. */
export interface EventDetails
  extends
    ProjectEvents,
    TokenEvents,
    ObservationEvents,
    AdvisoryEvents,
    ProvenanceEvents,
    PublisherEvents {}

/** The name of an event, which is the `action` of its journal entry. */
export type EventName = keyof EventDetails;

/** Something that happened: a journal entry, typed by its action. */
export type RegistryEvent<Name extends EventName = EventName> = {
  [Action in Name]: JournalEntry & {
    readonly action: Action;
    readonly details: EventDetails[Action];
  };
}[Name];

/** What a rule says happened. The commit adds who, when and the position. */
export type NewEvent = {
  [Action in EventName]: {
    readonly action: Action;
    readonly project: string | null;
    readonly details: EventDetails[Action];
  };
}[EventName];

type Listener = (event: RegistryEvent) => unknown;

/** Tells listeners about commits. What a listener throws or rejects with is only logged. */
export class Events {
  readonly #listeners = new Set<{ readonly name: EventName; readonly listener: Listener }>();

  constructor(private readonly logger: Logger) {}

  /** Adds a listener, and returns the function that removes it. */
  on<Name extends EventName>(
    name: Name,
    listener: (event: RegistryEvent<Name>) => unknown,
  ): () => void {
    const subscription = { name, listener: listener as unknown as Listener };
    this.#listeners.add(subscription);
    return () => void this.#listeners.delete(subscription);
  }

  emit(event: RegistryEvent): void {
    const { action, actor, project, position } = event;
    this.logger.info({ action, actor, project, position }, "committed");
    for (const { name, listener } of this.#listeners) {
      if (name !== action) continue;
      Promise.resolve(structuredClone(event))
        .then(listener)
        .catch((err: unknown) => this.logger.error({ err, action }, "an event listener failed"));
    }
  }
}
