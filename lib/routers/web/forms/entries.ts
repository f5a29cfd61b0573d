import type { Request } from "express";
import { isConsumed, readRawBody } from "../../../http/body.js";
import type { Site } from "../../../http/site.js";
import { RegistryError } from "../../../registry/index.js";

/** What was typed into a form. Spaces around a value never count. */
export class Entries {
  constructor(private readonly pairs: URLSearchParams) {}

  /** A field's text, which may be empty. */
  text(name: string): string {
    return this.pairs.get(name)?.trim() ?? "";
  }

  /** The same, or `undefined` for a field that was left empty. */
  optional(name: string): string | undefined {
    return this.text(name) || undefined;
  }

  /** The boxes of a group that are ticked. */
  all(name: string): string[] {
    return this.pairs.getAll(name);
  }

  /** A field's number, or `undefined` for a field that was left empty. */
  number(name: string, label: string): number | undefined {
    const text = this.optional(name);
    if (text === undefined) return undefined;
    if (/^(\d+|\d*\.\d+)$/.test(text)) return Number(text);
    throw fieldError(name, `${label} must be a number, such as 30.`);
  }
}

/** A refusal that marks one field of a form. */
export function fieldError(field: string, message: string): RegistryError {
  return new RegistryError("invalid_request", message, { problems: [{ field, message }] });
}

/** Reads a posted form, whether or not a parser of the host's has read it. */
export async function readEntries(site: Site, request: Request): Promise<Entries> {
  if (!request.is("urlencoded")) {
    const message = "A form's Content-Type must be application/x-www-form-urlencoded.";
    throw new RegistryError("invalid_request", message);
  }
  const body: unknown = isConsumed(request) ? request.body : undefined;
  if (typeof body === "string") return new Entries(new URLSearchParams(body));
  if (typeof body !== "object" || body === null || Buffer.isBuffer(body)) {
    return new Entries(new URLSearchParams((await readRawBody(site, request)).toString()));
  }
  const pairs = new URLSearchParams();
  for (const [name, given] of Object.entries(body as Record<string, unknown>)) {
    // A parser gives a field that is repeated as a list, or a long one as an object.
    for (const value of typeof given === "object" ? Object.values(given ?? {}) : [given]) {
      if (typeof value === "string") pairs.append(name, value);
    }
  }
  return new Entries(pairs);
}
