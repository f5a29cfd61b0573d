import { once } from "node:events";
import net from "node:net";
import { onTestFinished } from "vitest";

/** Stands before a server on loopback, and can make it go away at an exact point of an exchange. */
export async function startRelay(targetPort) {
  const sockets = new Set<net.Socket>();
  const server = net.createServer((near) => {
    const far = net.connect(targetPort, "127.0.0.1");
    let lastSent = Buffer.alloc(0);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.setNoDelay());
      from.on("error", () => to.destroy());
      from.on("close", () => sockets.delete(from) && to.end());
      from.on("data", (chunk) => {
        if (from === near) lastSent = chunk;
        if (relay.stopWhen?.({ lastSent, isReply: from === far })) relay.stop();
      });
      from.pipe(to);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const relay = {
    port,
    /** Asked before each chunk is passed on. */
    stopWhen: undefined,
    stop() {
      relay.stopWhen = undefined;
      server.close();
      for (const socket of sockets) socket.destroy();
    },
    start: () => once(server.listen(port, "127.0.0.1"), "listening"),
  };
  onTestFinished(relay.stop);
  return relay;
}
