import type { RequestHandler } from "express";
import { openCatalog } from "../../http/credentials.js";
import type { Area, Route, Site } from "../../http/site.js";
import { isClosed, requireCredentials } from "../../registry/index.js";

/** Prometheus metrics: the middleware that takes them, and the route that shows them. */
export interface Metrics {
  readonly observe: RequestHandler;
  readonly area: Area;
}

const BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60];

/** Labels hold a route's pattern and never its path, so they are few and name no project. */
export async function createMetrics(): Promise<Metrics> {
  const client = await import("prom-client").catch((cause: NodeJS.ErrnoException) => {
    if (cause.code !== "ERR_MODULE_NOT_FOUND") throw cause;
    throw new Error("--metrics needs a package that is missing. Run: npm install prom-client");
  });
  const register = new client.Registry();
  client.collectDefaultMetrics({ register });
  const durations = new client.Histogram({
    name: "express_pypi_request_duration_seconds",
    help: "How long requests took, by method, route pattern and status.",
    labelNames: ["method", "route", "status"],
    buckets: BUCKETS,
    registers: [register],
  });

  const observe: RequestHandler = (request, response, next) => {
    const finish = durations.startTimer();
    response.once("close", () => {
      const route = (request.route as { path: string } | undefined)?.path ?? "unmatched";
      const status = response.headersSent ? response.statusCode : "none";
      finish({ method: request.method, route, status });
    });
    next();
  };
  const routes = (site: Site): Route[] => [
    {
      method: "get",
      path: "/_/metrics",
      async handle(request, response) {
        if (isClosed(site.index)) requireCredentials((await openCatalog(site, request)).caller);
        const body = await register.metrics();
        response.writeHead(200, {
          "Content-Type": register.contentType,
          "Cache-Control": "no-store",
        });
        response.end(body);
      },
    },
  ];
  return { observe, area: { name: "metrics", isShared: true, routes } };
}
