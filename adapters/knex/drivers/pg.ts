import { createHash } from "node:crypto";
import type { Socket } from "node:net";
import { postgres } from "../dialects.js";
import type { Driver, Row, Value } from "./driver.js";

interface Statement {
  readonly name?: string;
  readonly text: string;
}

interface Connection {
  readonly connection: { readonly stream: Socket };
  query(query: Statement & { values: Value[] }): Promise<{ rows?: Row[] }>;
}

const statements = new Map<string, Statement>();

/** The `pg` package. */
export const pg: Driver<Connection> = {
  name: "pg",
  dialect: postgres,

  async run(connection, sql, values, keep) {
    const { name, text } = statements.get(sql) ?? compile(sql);
    const result = await connection.query({ name: keep ? name : undefined, text, values });
    return result.rows ?? [];
  },

  socket: ({ connection }) => connection.stream,
};

function compile(sql: string): Statement {
  let count = 0;
  const text = sql.replaceAll("?", () => `$${++count}`);
  const statement = { name: createHash("sha256").update(sql).digest("base64url"), text };
  statements.set(sql, statement);
  return statement;
}
