import express from "express";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { memoryAdapter } from "../../adapters/memory/index.js";
import { type Lenient, withoutUndefined } from "../options/lenient.js";
import { createRegistry, type Registry, type AnyRegistryOptions } from "../registry/index.js";
import { registryRouter } from "../routers/index.js";

/** A running index for a test. */
export interface TestIndex {
  /** Its base URL, with no trailing slash. */
  readonly url: string;
  /** What installers take as their index URL. */
  readonly indexUrl: string;
  /** What publishers take as their repository URL. */
  readonly uploadUrl: string;
  /** An API token of the user `tester`. */
  readonly token: string;
  /** Publishes a file as `tester`, such as one from `buildWheel`. */
  readonly publish: Registry["publish"];
  readonly registry: Registry;
  /** Stops it, and drops its connections. */
  readonly close: () => Promise<void>;
}

const USERNAME = "tester";
const NO_PATH = /(?!)/;

/** Starts an empty index on a free loopback port: in memory and public, unless told otherwise. */
export async function startTestIndex(
  options: Lenient<Partial<AnyRegistryOptions>> = {},
): Promise<TestIndex> {
  const access = { read: "public" as const, ...withoutUndefined(options.access) };
  const registry = createRegistry({
    storage: memoryAdapter(),
    ...withoutUndefined(options),
    access,
  });
  const tester = registry.as({ username: USERNAME });
  const { token } = await tester.tokens.create();
  const router = registryRouter(registry);
  const app = express().use(router);
  // After its last layer Express waits on a timer, which may be faked. After a miss it does not.
  for (const layers of [router, app]) layers.route(NO_PATH);
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    indexUrl: `${url}/simple/`,
    uploadUrl: `${url}/legacy/`,
    token,
    publish: (distribution) => tester.publish(distribution),
    registry,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
      await registry.close();
    },
  };
}
