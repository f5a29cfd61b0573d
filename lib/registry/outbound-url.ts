import { optionError } from "./options.js";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Refuses a configured URL whose answers anyone on the way could change. */
export function requireSecureUrl(option: string, url: URL, allowHttp: boolean | undefined): void {
  if (url.protocol === "https:" || allowHttp || LOOPBACK.test(url.hostname)) return;
  throw optionError(`${option} must be https or on loopback, unless allowHttp is set`);
}
