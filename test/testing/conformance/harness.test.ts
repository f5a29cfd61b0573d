import { expect, test } from "vitest";
import { memoryAdapter } from "../../../adapters/memory/index.js";
import { testBlobStore } from "../../../lib/testing/conformance/index.js";
import { runCheck } from "./run-check.js";

test("closes the storage, then runs every clean-up, and reports the check's own failure", async () => {
  const steps = [];
  const create = ({ onEnd }) => {
    onEnd(() => steps.push("first added"));
    onEnd(() => Promise.reject(new Error("A clean-up failed.")));
    onEnd(() => steps.push("last added"));
    const close = async () => void steps.push("close");
    return { ...memoryAdapter(), close, openBlob: async () => undefined };
  };

  await expect(runCheck("reads ranges", (test) => testBlobStore(test, create))).rejects.toThrow(
    "openBlob did not find",
  );
  expect(steps).toEqual(["close", "last added", "first added"]);
});

test("fails a test whose storage cannot be closed", async () => {
  const create = () => ({ ...memoryAdapter(), close: () => Promise.reject(new Error("Stuck.")) });
  await expect(runCheck("reads ranges", (test) => testBlobStore(test, create))).rejects.toThrow(
    "Stuck.",
  );
});
