import type { Knex } from "knex";
import { withDeadline } from "./deadline.js";
import type { Driver } from "./drivers/driver.js";
import { explain } from "./errors.js";
import { Session, type Connection } from "./session.js";

/** Lends connections. */
export interface Pool {
  /** Lends one for as long as `work` runs. `timeoutMs` bounds the wait for it, and each statement. */
  use<T>(timeoutMs: number, work: (session: Session) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** What the owner of a Knex instance does with it, and a guest must not. */
export interface Ownership {
  /** Runs on each connection before its first use. */
  setUp(connection: Connection, session: Session): Promise<void>;
}

/** The pool of a Knex instance. Without `ownership` it is the host's, and stays as it was found. */
export function poolOf(knex: Knex, driver: Driver, ownership?: Ownership): Pool {
  const client = knex.client as Knex.Client;
  const known = new WeakSet<Connection>();

  async function acquire(timeoutMs: number): Promise<[Connection, release: () => void]> {
    const pending = client.acquireConnection() as Promise<Connection>;
    const release = (): void =>
      void pending.then((lent) => client.releaseConnection(lent) as Promise<void>).catch(() => {});
    try {
      return [await withDeadline(pending, timeoutMs, release), release];
    } catch (error) {
      throw explain(error);
    }
  }

  return {
    async use(timeoutMs, work) {
      const [connection, release] = await acquire(timeoutMs);
      try {
        const session = new Session(driver, connection, timeoutMs, ownership !== undefined);
        if (ownership && !known.has(connection)) {
          await ownership.setUp(connection, session);
          known.add(connection);
        }
        return await work(session);
      } finally {
        release();
      }
    },

    async close() {
      if (ownership) await knex.destroy();
    },
  };
}
