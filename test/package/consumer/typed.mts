import express from "express";
import { type Adapter, type Authorize, createRegistry, registryRouter } from "express-pypi";
import { filesystemBlobs } from "express-pypi/adapters/filesystem";
import { knexAdapter } from "express-pypi/adapters/knex";
import { memoryAdapter } from "express-pypi/adapters/memory";
import * as schemas from "express-pypi/schemas";
import { buildWheel, startTestIndex } from "express-pypi/testing";

declare module "express-pypi" {
  interface Principal {
    readonly groups?: readonly string[];
  }
}

const authorize: Authorize = (user, action) => action === "read" || user?.groups?.includes("staff");
const storage: Adapter = knexAdapter({
  knex: { client: "pg", connection: "postgres://localhost/index" },
  blobs: filesystemBlobs({ directory: "blobs" }),
});
const registry = createRegistry({ storage, access: { read: "authenticated", authorize } });

registry.on("published", ({ details }) => details.sha256.toUpperCase());
express().use(
  "/python",
  registryRouter(registry, {
    authenticate: async (request) => ({ username: request.get("X-User") ?? "", groups: [] }),
  }),
);
await (await startTestIndex()).publish(buildWheel({ name: "demo", version: "1.0" }));
console.log(schemas);

// @ts-expect-error: there is no such kind of reading.
createRegistry({ storage: memoryAdapter(), access: { read: "private" } });
// @ts-expect-error: there is no such event.
registry.on("publish", () => undefined);
// @ts-expect-error: a yank is of a release, and names no file.
registry.on("yanked", ({ details }) => details.filename);
// @ts-expect-error: Express's request has no such method.
registryRouter(registry, { authenticate: (request) => request.whoIsIt() });
