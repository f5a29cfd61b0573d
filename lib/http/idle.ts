import type { Request } from "express";
import { RegistryError } from "../registry/errors.js";
import type { Site } from "./site.js";

const CHECKS_PER_PERIOD = 4;

/**
 * Runs some work, and calls `onStall` if the connection moves no bytes for `limits.idleSeconds`
 * meanwhile. The host's own socket timeout is left alone.
 */
export async function watchingForStall<Result>(
  { core }: Site,
  { socket }: Request,
  onStall: (error: RegistryError) => void,
  work: () => Promise<Result>,
): Promise<Result> {
  const { idleSeconds } = core.settings.limits;
  let moved = socket.bytesRead + socket.bytesWritten;
  let idleChecks = 0;
  const watch = setInterval(
    () => {
      const before = moved;
      moved = socket.bytesRead + socket.bytesWritten;
      idleChecks = moved === before ? idleChecks + 1 : 0;
      if (idleChecks !== CHECKS_PER_PERIOD) return;
      const message = `The connection was idle for ${idleSeconds} s (limits.idleSeconds).`;
      onStall(new RegistryError("timeout", message));
    },
    (idleSeconds * 1000) / CHECKS_PER_PERIOD,
  ).unref();
  try {
    return await work();
  } finally {
    clearInterval(watch);
  }
}
