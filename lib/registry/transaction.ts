import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { type Adapter, type Change, type StoredRecord, timestamp } from "../storage/index.js";
import { actorOf, type Caller } from "./caller.js";
import { adapterOf, type Core, perCore } from "./core.js";
import { RegistryError } from "./errors.js";
import type { NewEvent, RegistryEvent } from "./events.js";
import type { RecordKind } from "./record-kinds.js";
import { requireUnrevoked } from "./tokens/verify.js";

/** What a rule decided on what it read. Without a change or events, nothing is committed. */
export interface Decision<Result> {
  readonly result: Result;
  readonly change?: Omit<Change, "journal">;
  readonly events?: readonly NewEvent[];
}

const MOST_ATTEMPTS = 100;
const LONGEST_PAUSE_MS = 100;

const queuesOf = perCore(() => new Map<string, Promise<unknown>>());

/**
 * Runs a rule and commits its decision, then fires its events. On a conflict the rule runs again,
 * so it must read from the adapter, not the cache, and expect all that it relied on.
 *
 * Within a process, rules with the same `subject` (for a project, its name) take turns.
 */
export function transact<Result>(
  core: Core,
  caller: Caller,
  subject: string,
  decide: (adapter: Adapter) => Promise<Decision<Result>>,
): Promise<Result> {
  const queues = queuesOf(core);
  const turn = Promise.resolve(queues.get(subject)).then(() => commit(core, caller, decide));
  const leave = (): boolean => queues.get(subject) === done && queues.delete(subject);
  const done: Promise<unknown> = turn.then(leave, leave);
  queues.set(subject, done);
  return turn;
}

/** A record to put, with a fresh revision. */
export function newRecord(kind: RecordKind, id: string, value: object): StoredRecord {
  return { kind, id, revision: randomUUID(), value };
}

async function commit<Result>(
  core: Core,
  caller: Caller,
  decide: (adapter: Adapter) => Promise<Decision<Result>>,
): Promise<Result> {
  const adapter = adapterOf(core);
  const actor = actorOf(caller);
  for (let attempt = 1; attempt <= MOST_ATTEMPTS; attempt += 1) {
    const { result, change, events = [] } = await decide(adapter);
    if (change === undefined && events.length === 0) return result;

    const at = timestamp();
    const journal = events.map((event) => ({ at, actor, ...event }));
    // A token revoked during a long upload must not get its write in.
    const expect = [...(change?.expect ?? []), ...(caller.token?.expectations ?? [])];
    const outcome = await adapter.commit({ ...change, expect, journal });
    if (outcome.committed) {
      outcome.positions.forEach((position, index) =>
        core.events.emit({ position, ...journal[index] } as RegistryEvent),
      );
      return result;
    }
    if (caller.token) await requireUnrevoked(adapter, caller.token);
    await setTimeout(Math.random() * Math.min(2 ** attempt, LONGEST_PAUSE_MS));
  }
  throw new RegistryError("unavailable", "Too many others are changing this at once. Try again.", {
    retryAfterSeconds: 1,
  });
}
