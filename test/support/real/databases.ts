import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readdir } from "node:fs/promises";
import { promisify } from "node:util";
import mysql from "mysql2/promise";
import pg from "pg";
import { freePort } from "./ports.js";
import { createWorkplace, startServer, type ServerControls } from "./server-process.js";

const run = promisify(execFile);

/** A running database server. */
export interface DatabaseServer {
  port: number;
  /** Makes an empty database with the server's default collation, and gives its URL. */
  createDatabase(): Promise<string>;
}

function databaseServer(
  origin: string,
  port: number,
  execute: (port: number, sql: string) => Promise<unknown>,
): DatabaseServer {
  return {
    port,
    async createDatabase() {
      const name = `test_${randomBytes(6).toString("hex")}`;
      await execute(port, `create database ${name}`);
      return `${origin}:${port}/${name}`;
    },
  };
}

async function onPostgres(port: number, sql: string) {
  const client = new pg.Client({ host: "127.0.0.1", port, user: "postgres", database: "postgres" });
  await client.connect();
  await client.query(sql).finally(() => client.end());
}

async function onMariadb(port: number, sql: string) {
  const connection = await mysql.createConnection({ host: "127.0.0.1", port, user: "root" });
  await connection.query(sql).finally(() => connection.end());
}

export const postgresAt = (port: number) =>
  databaseServer("postgres://postgres@127.0.0.1", port, onPostgres);

export const mariadbAt = (port: number) =>
  databaseServer("mysql://root@127.0.0.1", port, onMariadb);

/** Starts a PostgreSQL of the caller's own. It sorts by language, as most in production do. */
export async function startPostgres(): Promise<DatabaseServer & ServerControls> {
  const newest = Math.max(...(await readdir("/usr/lib/postgresql")).map(Number));
  const bin = `/usr/lib/postgresql/${newest}/bin`;
  const workplace = await createWorkplace("postgres", "postgres");
  const port = await freePort();
  const locale = ["--encoding=UTF8", "--locale-provider=icu", "--icu-locale=en-US"];
  await run(
    `${bin}/initdb`,
    ["--pgdata=data", "--username=postgres", "--auth=trust", "--no-sync", ...locale],
    workplace,
  );
  const controls = await startServer({
    command: `${bin}/postgres`,
    args: ["-D", "data", "-h", "127.0.0.1", "-p", `${port}`, "-k", "", "-N", "300"],
    workplace,
    stopSignal: "SIGINT",
    probe: () => onPostgres(port, "select 1"),
  });
  return { ...postgresAt(port), ...controls };
}

/** Starts a MariaDB of the caller's own. It has the built-in defaults: Latin-1, ignoring case. */
export async function startMariadb(): Promise<DatabaseServer & ServerControls> {
  const workplace = await createWorkplace("mariadb", "mysql");
  const port = await freePort();
  const common = ["--no-defaults", `--datadir=${workplace.cwd}/data`, "--innodb-log-file-size=32M"];
  await run(
    "mariadb-install-db",
    [...common, "--auth-root-authentication-method=normal", "--skip-test-db"],
    workplace,
  );
  const controls = await startServer({
    command: "mariadbd",
    args: [
      ...common,
      "--bind-address=127.0.0.1",
      `--port=${port}`,
      `--socket=${workplace.cwd}/socket`,
      "--skip-name-resolve",
      "--max-connections=300",
    ],
    workplace,
    stopSignal: "SIGTERM",
    probe: () => onMariadb(port, "select 1"),
  });
  return { ...mariadbAt(port), ...controls };
}
