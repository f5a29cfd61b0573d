import { testAdapter } from "express-pypi/testing";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { test } from "node:test";
import { sqliteAdapter } from "./sqlite-adapter.js";

testAdapter(test, async ({ onEnd }) => {
  const directory = await mkdtemp(path.join(tmpdir(), "sqlite-adapter-"));
  onEnd(() => rm(directory, { recursive: true }));
  return [sqliteAdapter(directory), sqliteAdapter(directory)];
});
