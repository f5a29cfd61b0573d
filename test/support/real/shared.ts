import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import type { DatabaseServer } from "./databases.js";
import type { S3Server } from "./s3.js";
import type { ServerControls } from "./server-process.js";

const HOST_VARIABLE = "EXPRESS_PYPI_TEST_SERVERS";

// Loaded on demand, so that a test of one server does not wait for the drivers of the others.
const starters = {
  postgres: async () => (await import("./databases.js")).startPostgres(),
  mariadb: async () => (await import("./databases.js")).startMariadb(),
  s3: async () => (await import("./s3.js")).startS3(),
};
type Kind = keyof typeof starters;

/**
 * Lets this process own the shared servers: test workers ask it for a port, and it starts each
 * server on first use. Resolves to the function that disposes of them.
 */
export async function hostSharedServers(): Promise<() => Promise<void>> {
  const servers: Partial<Record<Kind, Promise<ServerControls & { port: number }>>> = {};
  const host = http.createServer((request, response) => {
    const kind = request.url!.slice(1) as Kind;
    if (!Object.hasOwn(starters, kind)) return void response.writeHead(404).end();
    (servers[kind] ??= starters[kind]()).then(
      ({ port }) => response.end(`${port}`),
      (error) => response.writeHead(500).end(`${error}`),
    );
  });
  await once(host.listen(0, "127.0.0.1"), "listening");
  process.env[HOST_VARIABLE] = `http://127.0.0.1:${(host.address() as AddressInfo).port}`;
  return async () => {
    host.close().closeAllConnections();
    await Promise.allSettled(Object.values(servers).map(async (each) => (await each).dispose()));
  };
}

async function portOf(kind: Kind): Promise<number> {
  const host = process.env[HOST_VARIABLE];
  if (host === undefined) throw new Error("Shared servers need --config vitest.real.config.ts.");
  const response = await fetch(`${host}/${kind}`);
  if (!response.ok) throw new Error(await response.text());
  return Number(await response.text());
}

/** The PostgreSQL of this test run, for tests that need no outage. */
export async function sharedPostgres(): Promise<DatabaseServer> {
  return (await import("./databases.js")).postgresAt(await portOf("postgres"));
}

/** The MariaDB of this test run, for tests that need no outage. */
export async function sharedMariadb(): Promise<DatabaseServer> {
  return (await import("./databases.js")).mariadbAt(await portOf("mariadb"));
}

/** The S3 server of this test run, for tests that need no outage. */
export async function sharedS3(): Promise<S3Server> {
  return (await import("./s3.js")).s3At(await portOf("s3"));
}
