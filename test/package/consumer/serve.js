import express from "express";
import { createRegistry, registryRouter } from "express-pypi";
import { memoryAdapter } from "express-pypi/adapters/memory";

const registry = createRegistry({ storage: memoryAdapter(), access: { read: "authenticated" } });
const { token } = await registry.tokens.create({ user: "alice" });
const app = express().use("/python", registryRouter(registry));
const server = app.listen(0, "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${server.address().port}/python ${token}`);
});
