import { randomInt } from "node:crypto";
import { once } from "node:events";
import net from "node:net";

const given = new Set<number>();

/**
 * A free port on 127.0.0.1. It lies below the range that Linux hands out by itself, so no outgoing
 * connection takes it before a server starts, or while one is stopped.
 */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(12_000, 32_000);
    if (given.has(port)) continue;
    given.add(port);
    const probe = net.createServer().listen(port, "127.0.0.1");
    try {
      await once(probe, "listening");
      await once(probe.close(), "close");
      return port;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
    }
  }
}
