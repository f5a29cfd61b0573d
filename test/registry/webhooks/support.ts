import { onTestFinished, vi } from "vitest";
import { memoryAdapter } from "../../../adapters/memory/index.js";
import { createRegistry } from "../../../lib/index.js";
import { buildWheel } from "../../../lib/testing/distributions.js";

export const soon = (check) => vi.waitFor(check, { timeout: 10_000, interval: 5 });

/** One process of a deployment. It sends nothing until it is made ready. */
export function processWith(webhooks, { storage = memoryAdapter(), ...options } = {}) {
  const registry = createRegistry({ storage, webhooks, ...options });
  onTestFinished(() => registry.close());
  return registry;
}

export async function started(webhooks, options) {
  const registry = processWith(webhooks, options);
  await registry.ready();
  return registry;
}

export const publish = (index, version, more = {}) =>
  index.as({ username: "alice" }).publish(buildWheel({ name: "demo", version, ...more }));

/** Waits until the first webhook shows this, and gives all that it shows. */
export const shown = (registry, check) =>
  soon(async () => {
    const [info] = await registry.webhooks.list();
    check(info);
    return info;
  });
