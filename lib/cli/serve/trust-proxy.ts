import express, { type Express } from "express";
import { explain, UsageError } from "../failure.js";
import type { Settings } from "../settings.js";

/** Has an app believe the `X-Forwarded-*` headers that come from the proxies in `--trust-proxy`. */
export function trustProxies(app: Express, { trustProxy }: Settings): Express {
  // To Express, `true` means every hop, which would let callers choose their own address.
  return trustProxy ? app.set("trust proxy", trustProxy === true ? 1 : trustProxy) : app;
}

/** Refuses a wrong `--trust-proxy` before anything is created. */
export function requireValidProxies(settings: Settings): void {
  try {
    trustProxies(express(), settings);
  } catch (error) {
    throw new UsageError(
      "--trust-proxy takes a number of proxies, or their addresses, such as loopback,10.0.0.0/8 " +
        `(${explain(error)}).`,
    );
  }
}
