import { Busboy, type BusboyFileStream, type BusboyInstance } from "@fastify/busboy";
import type { Request } from "express";
import { finished } from "node:stream";
import { buffer } from "node:stream/consumers";
import { isConsumed } from "../../http/body.js";
import { watchingForStall } from "../../http/idle.js";
import type { Site } from "../../http/site.js";
import { quote, RegistryError } from "../../registry/errors.js";
import { fileTooLarge, spool, type SpooledFile } from "../../registry/publishing/spool.js";
import type { Limits } from "../../schemas/options.js";

/** The parts of an upload form. Whoever reads them discards the spooled file. */
export interface Parts {
  readonly fields: Map<string, string[]>;
  content?: { readonly filename: string; readonly file: SpooledFile };
  signature?: Buffer;
}

/** Room for each part's boundary and headers, when judging a body by its length alone. */
const FRAMING_BYTES_PER_PART = 256;

/** Reads an upload form, in any order, with its file streamed to the spool. */
export async function readParts(site: Site, request: Request): Promise<Parts> {
  const parser = parserFor(request, site.core.settings.limits);
  const reader = new PartReader(site, parser);
  // The first reason to stop is the one to report: the rest follow from it.
  const stop = (error: unknown): void => reader.stop(error);
  const unwatch = finished(request, (error) => error && stop(malformed()));
  try {
    await watchingForStall(site, request, stop, () => {
      request.pipe(parser);
      return reader.done;
    });
    return reader.parts;
  } catch (error) {
    request.unpipe(parser);
    await reader.abandon();
    throw error;
  } finally {
    unwatch();
  }
}

function parserFor(request: Request, limits: Limits): BusboyInstance {
  const contentType = request.headers["content-type"] ?? "";
  if (!/^multipart\/form-data\s*;.*boundary=/i.test(contentType)) {
    const message = "An upload must be multipart/form-data with a boundary, as twine sends it.";
    throw new RegistryError("invalid_request", message);
  }
  if (isConsumed(request)) {
    const message = "A body parser of the host's read this upload. Mount the index before it.";
    throw new RegistryError("host_setup", message);
  }
  const { fileBytes, formBytes, formFields, fieldBytes } = limits;
  const longestBody = fileBytes + formBytes + formFields * FRAMING_BYTES_PER_PART;
  if (Number(request.headers["content-length"]) > longestBody) throw fileTooLarge(fileBytes);
  try {
    return new Busboy({
      headers: { "content-type": contentType },
      // A path in a file name is refused, not quietly dropped.
      preservePath: true,
      isPartAFile: (name, _type, filename) => name === "gpg_signature" || filename !== undefined,
      limits: { fieldSize: fieldBytes, parts: formFields },
    });
  } catch {
    throw malformed();
  }
}

/** Collects a parser's parts within the limits. */
class PartReader {
  readonly parts: Parts = { fields: new Map() };
  readonly done: Promise<void>;
  stop: (error: unknown) => void = () => undefined;
  readonly #streams: BusboyFileStream[] = [];
  readonly #reads: Promise<void>[] = [];
  #formBytes = 0;
  #hasContent = false;
  #isAbandoned = false;

  constructor(
    private readonly site: Site,
    parser: BusboyInstance,
  ) {
    const { formFields } = site.core.settings.limits;
    this.done = new Promise((resolve, reject) => {
      this.stop = reject;
      parser.on("finish", () => void Promise.all(this.#reads).then(() => resolve(), reject));
    });
    parser.on("error", () => this.stop(malformed()));
    parser.on("partsLimit", () =>
      this.stop(overLimit("form", `${formFields} fields`, "formFields")),
    );
    parser.on("field", (name, value, _, isCut) => {
      if (this.#fits(name, Buffer.byteLength(value), isCut)) this.#keep(name, value);
    });
    parser.on("file", (name, stream, filename) => {
      stream.on("error", () => this.stop(malformed()));
      if (this.#isAbandoned) return void stream.destroy();
      this.#streams.push(stream);
      this.#reads.push(this.#takeFile(name, stream, filename).catch(this.stop));
    });
  }

  /** Stops reading, and removes what was spooled. */
  async abandon(): Promise<void> {
    this.#isAbandoned = true;
    for (const stream of this.#streams) stream.destroy();
    await Promise.all(this.#reads);
    await this.parts.content?.file.discard();
  }

  async #takeFile(name: string, stream: BusboyFileStream, filename: string): Promise<void> {
    if (name === "content") {
      if (this.#hasContent)
        throw new RegistryError("invalid_request", "Upload one file at a time.");
      this.#hasContent = true;
      this.parts.content = { filename, file: await spool(this.site.core, stream) };
      return;
    }
    const bytes = await buffer(this.#withinLimits(name, stream));
    if (name === "gpg_signature") this.parts.signature = bytes.length > 0 ? bytes : undefined;
    // curl -F attestations=@file sends a text field as a file, and it must not vanish.
    else this.#keep(name, bytes.toString());
  }

  async *#withinLimits(name: string, stream: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let size = 0;
    for await (const chunk of stream) {
      size += chunk.length;
      if (!this.#fits(name, chunk.length, size > this.site.core.settings.limits.fieldBytes)) return;
      yield chunk;
    }
  }

  #keep(name: string, value: string): void {
    const values = this.parts.fields.get(name) ?? [];
    values.push(value);
    this.parts.fields.set(name, values);
  }

  /** Counts more bytes of a field, and stops the read if they pass a limit. */
  #fits(name: string | undefined, bytes: number, isFieldOver: boolean): boolean {
    const { fieldBytes, formBytes } = this.site.core.settings.limits;
    this.#formBytes += bytes + (name?.length ?? 0);
    const isFormOver = this.#formBytes > formBytes;
    if (isFieldOver)
      this.stop(overLimit(`field ${quote(name ?? "")}`, `${fieldBytes} bytes`, "fieldBytes"));
    else if (isFormOver) this.stop(overLimit("form", `${formBytes} bytes`, "formBytes"));
    return !isFieldOver && !isFormOver;
  }
}

function overLimit(what: string, amount: string, limit: keyof Limits): RegistryError {
  return new RegistryError("too_large", `The ${what} is over ${amount} (limits.${limit}).`);
}

function malformed(): RegistryError {
  return new RegistryError(
    "invalid_request",
    "The multipart body is cut short or malformed. Its lines must end in CRLF, and it must end with the closing boundary.",
  );
}
