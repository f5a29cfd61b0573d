import express from "express";
import { createRegistry, registryRouter } from "express-pypi";
import { memoryAdapter } from "express-pypi/adapters/memory";

express().use(registryRouter(createRegistry({ storage: memoryAdapter() })));

// @ts-expect-error: storage is required.
createRegistry({});
