import { requireNoUnfinishedRestore } from "../../registry/index.js";
import { usingIndex } from "../open-index.js";
import { print } from "../output.js";
import type { Settings } from "../settings.js";
import { requireSafeAddress } from "./address.js";
import { createApp } from "./app.js";
import { createLogger } from "./logging.js";
import { createMetrics } from "./metrics.js";
import { listen } from "./server.js";
import { onStopSignal, outliveTerminal } from "./signals.js";
import { welcome } from "./welcome.js";

/** Under the 30 s after which Kubernetes and ECS kill a process. */
const GRACE_MS = 25_000;

/** npm passes on a Ctrl-C that the terminal has sent us too, so a quick repeat is the same one. */
const REPEAT_MS = 1000;

/** Serves the index until a signal asks it to stop. */
export async function serve(settings: Settings): Promise<void> {
  const address = await requireSafeAddress(settings);
  const metrics = settings.metrics ? await createMetrics() : undefined;
  const logger = createLogger(settings);
  const needs = { create: true, serves: true, sources: true, logger };

  await usingIndex(settings, needs, async ({ registry, storage }) => {
    // First, since what a background job writes would keep the restore from being finished.
    await requireNoUnfinishedRestore(storage);
    await registry.ready();
    const server = await listen(createApp(registry, settings, logger, metrics), address, settings);
    outliveTerminal();
    const signalled = new Promise((resolve) => onStopSignal(resolve));
    try {
      await welcome(registry, settings, server.url);
      print(`Listening on ${server.url}`);
      logger.info({ signal: await signalled }, "stopping");
    } finally {
      const deadline = setTimeout(server.abort, GRACE_MS).unref();
      setTimeout(() => onStopSignal(server.abort), REPEAT_MS).unref();
      const cut = await server.stop();
      clearTimeout(deadline);
      if (cut > 0) logger.warn({ requests: cut }, "stopped before some requests had finished");
    }
  });
}
