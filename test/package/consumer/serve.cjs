/* global require */
/* eslint-disable @typescript-eslint/no-require-imports */
const express = require("express");
const { createRegistry, registryRouter } = require("express-pypi");
const { memoryAdapter } = require("express-pypi/adapters/memory");

// One top-level await anywhere would make its entry point impossible to require.
for (const entry of Object.keys(require("express-pypi/package.json").exports)) {
  require(entry.replace(".", "express-pypi"));
}

const registry = createRegistry({ storage: memoryAdapter(), access: { read: "authenticated" } });
const app = express().use("/python", registryRouter(registry));
const server = app.listen(0, "127.0.0.1", async () => {
  const { token } = await registry.tokens.create({ user: "alice" });
  console.log(`http://127.0.0.1:${server.address().port}/python ${token}`);
});
