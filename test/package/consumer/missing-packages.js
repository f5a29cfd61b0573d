// Prints what each kind of storage says when its package is not installed.
import { createRegistry } from "express-pypi";
import { knexAdapter } from "express-pypi/adapters/knex";
import { memoryAdapter } from "express-pypi/adapters/memory";
import { s3Blobs, s3Listing } from "express-pypi/adapters/s3";

const [endpoint] = process.argv.slice(2);
const { hostname: host, port } = new URL(endpoint);
const sql = (client, connection) =>
  knexAdapter({ knex: { client, connection }, blobs: memoryAdapter() });
const credentials = { accessKeyId: "unused", secretAccessKey: "unused" };
const bucket = { bucket: "unused", client: { endpoint, region: "unused", credentials } };

const uses = {
  sqlite3: () => createRegistry({ storage: sql("sqlite3", { filename: "a.sqlite" }) }).ready(),
  "better-sqlite3": () => sql("better-sqlite3", { filename: "b.sqlite" }).ready(),
  pg: () => sql("pg", { host, port }).ready(),
  mysql2: () => sql("mysql2", { host, port }).ready(),
  s3Blobs: () => s3Blobs(bucket).ready(),
  s3Listing: () => createRegistry({ storage: s3Listing(bucket) }).ready(),
};
const messages = {};
for (const [name, use] of Object.entries(uses)) {
  messages[name] = await use().catch((error) => error.message);
}
console.log(JSON.stringify(messages));
