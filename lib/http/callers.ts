import type { Request } from "express";
import type { Caller } from "../registry/index.js";

/** Holds who a request came from, once a route has found that out. */
export interface CallerSlot {
  caller?: Caller;
}

const slots = new WeakMap<Request, CallerSlot>();

/** Asks to be told who is calling, as a request log does. */
export function watchCaller(request: Request): CallerSlot {
  const slot = {};
  slots.set(request, slot);
  return slot;
}

/** Tells whoever watches the request, and gives the caller back. */
export function announceCaller(request: Request, caller: Caller): Caller {
  const slot = slots.get(request);
  if (slot !== undefined) slot.caller = caller;
  return caller;
}
