// An index in your own app, with the health check, metrics and HTTP server that `serve` has.
// It needs the package prom-client. For storage that lasts, see postgres-s3.js.
import express from "express";
import {
  createRegistry,
  healthRouter,
  metricsRouter,
  registryRouter,
  serverOptions,
} from "express-pypi";
import { memoryAdapter } from "express-pypi/adapters/memory";
import { createServer } from "node:http";

const { PORT = 3000 } = process.env;
const registry = createRegistry({ storage: memoryAdapter(), access: { read: "public" } });

const app = express();
app.use("/python", metricsRouter(registry)); // First, so that it times the others.
app.use("/python", registryRouter(registry), healthRouter(registry));

const server = createServer(serverOptions(app), app).listen(PORT, "127.0.0.1");
process.once("SIGTERM", () => server.close(() => registry.close()));

server.on("listening", () => console.log(`Serving http://127.0.0.1:${PORT}/python/`));
