import type { Router } from "express";
import { buildRouter } from "../http/build-router.js";
import type { Route, RouterOptions } from "../http/site.js";
import { internalsOf, type Registry, RegistryError } from "../registry/index.js";

const DEADLINE_MS = 3000;

/** `/_/health`: 200 if storage answers now, and otherwise 503 within seconds. Anyone may ask. */
export function healthRouter(registry: Registry, options?: RouterOptions): Router {
  if (!internalsOf(registry).isWhole) {
    throw new TypeError("healthRouter takes the registry itself, and not one of its indexes.");
  }
  // Callers share a check, so that however many there are, storage sees one at a time.
  let running: Promise<void> | undefined;
  const route: Route = {
    method: "get",
    path: "/_/health",
    async handle(_request, response) {
      await (running ??= check(registry).finally(() => (running = undefined)));
      response.writeHead(200, { "Content-Type": "application/json", "Cache-Control": "no-store" });
      response.end('{"status":"ok"}');
    },
  };
  const area = { name: "healthRouter", isShared: true, routes: () => [route] };
  return buildRouter(registry, [area], options);
}

async function check(registry: Registry): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => reject(new Error(`No answer in ${DEADLINE_MS} ms`)), DEADLINE_MS);
  });
  try {
    await Promise.race([registry.checkHealth(), deadline]);
  } catch (cause) {
    throw new RegistryError("storage_unavailable", "The index cannot reach its storage.", {
      cause,
    });
  } finally {
    clearTimeout(timer);
  }
}
