import type { Express } from "express";
import { IncomingMessage, type ServerOptions, ServerResponse } from "node:http";

/**
 * Node would end every upload after five minutes, and without that limit it would drop the one on
 * headers too. Load balancers keep an unused connection for 60 s, and must be the first to close it.
 */
const TIMEOUTS = { requestTimeout: 0, headersTimeout: 60_000, keepAliveTimeout: 65_000 };

const classesByApp = new WeakMap<Express, ServerOptions>();

/**
 * The options of `serve`'s HTTP server, for `createServer(serverOptions(app), app)`. They make
 * every route of the app faster, and put no limit on how long a request's body may take.
 */
export function serverOptions(app: Express): ServerOptions {
  if (typeof app !== "function" || app.request === undefined) {
    throw new TypeError("serverOptions takes the app that express() returned.");
  }
  const classes = classesByApp.get(app) ?? messageClassesFor(app);
  classesByApp.set(app, classes);
  return { ...TIMEOUTS, ...classes };
}

/**
 * Has the server make requests and responses that already have the app's prototypes. Express
 * otherwise swaps them on each request, which leaves V8 slow at every later use of the two objects.
 */
function messageClassesFor(app: Express): ServerOptions {
  class AppRequest extends IncomingMessage {}
  class AppResponse extends ServerResponse {}
  app.request = Object.setPrototypeOf(AppRequest.prototype, app.request) as Express["request"];
  app.response = Object.setPrototypeOf(AppResponse.prototype, app.response) as Express["response"];
  return { IncomingMessage: AppRequest, ServerResponse: AppResponse as typeof ServerResponse };
}
