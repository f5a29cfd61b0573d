import type { Logger } from "../../registry/index.js";
import type { RunningServer } from "./server.js";
import { onStopSignal, outliveTerminal } from "./signals.js";

/** Under the 30 s after which Kubernetes and ECS kill a process. */
const GRACE_MS = 25_000;

/** npm passes on a Ctrl-C that the terminal has sent us too, so a quick repeat is the same one. */
const REPEAT_MS = 1000;

/**
 * Keeps a server running until a signal comes, and then lets its requests finish. `announce` runs
 * once signals are heard, and is given a function that has the effect of one.
 */
export async function runUntilStopped(
  server: RunningServer,
  logger: Logger,
  announce: (stop: () => void) => Promise<void>,
): Promise<void> {
  outliveTerminal();
  let stop: (signal?: NodeJS.Signals) => void = () => undefined;
  const stopping = new Promise<NodeJS.Signals | undefined>((resolve) => (stop = resolve));
  onStopSignal(stop);
  try {
    await announce(() => stop());
    logger.info({ signal: await stopping }, "stopping");
  } finally {
    const deadline = setTimeout(server.abort, GRACE_MS).unref();
    setTimeout(() => onStopSignal(server.abort), REPEAT_MS).unref();
    const cut = await server.stop();
    clearTimeout(deadline);
    if (cut > 0) logger.warn({ requests: cut }, "stopped before some requests had finished");
  }
}
