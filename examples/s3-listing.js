// Serves the wheels and sdists in a bucket, with no database. The AWS_* variables say where it is.
import express from "express";
import { createRegistry, registryRouter } from "express-pypi";
import { s3Listing } from "express-pypi/adapters/s3";

const { PORT = 3000, BUCKET } = process.env;

const registry = createRegistry({
  storage: s3Listing({ bucket: BUCKET, prefix: "wheels/" }),
  access: { read: "public" },
});
await registry.ready();
const app = express().use("/python", registryRouter(registry));

app.listen(PORT, "127.0.0.1").on("listening", () => {
  console.log(`Serving http://127.0.0.1:${PORT}/python/`);
});
