import type { Express } from "express";
import { IncomingMessage, type ServerOptions, ServerResponse } from "node:http";

/**
 * Has the server make requests and responses that already have the app's prototypes. Express
 * otherwise swaps them on each request, which leaves V8 slow at every later use of the two objects.
 */
export function messageClassesFor(app: Express): ServerOptions {
  class AppRequest extends IncomingMessage {}
  class AppResponse extends ServerResponse {}
  app.request = Object.setPrototypeOf(AppRequest.prototype, app.request) as Express["request"];
  app.response = Object.setPrototypeOf(AppResponse.prototype, app.response) as Express["response"];
  return { IncomingMessage: AppRequest, ServerResponse: AppResponse as typeof ServerResponse };
}
