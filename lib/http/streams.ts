import type { Request, Response } from "express";
import { once } from "node:events";
import type { OutgoingHttpHeaders } from "node:http";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { damagedBlob } from "../registry/blobs.js";
import { asOutage } from "../registry/outages.js";
import { watchingForStall } from "./idle.js";
import type { Site } from "./site.js";

/** Sends a stream from storage. If storage fails it throws, and if the client leaves it just ends. */
export async function sendStream(
  site: Site,
  request: Request,
  response: Response,
  stream: Readable,
  { status, headers }: { status: number; headers: OutgoingHttpHeaders },
): Promise<void> {
  let failure: unknown;
  // Only an error that comes before the client leaves is storage's.
  stream.on("error", (error) => (failure ??= response.destroyed ? undefined : error));
  const hangUp = (): void => void stream.destroy(new Error("The client went away."));
  response.once("close", hangUp);
  if (response.destroyed) hangUp();

  /** With too few bytes a client would wait for the rest, and with too many misread its next answer. */
  async function* ofPromisedLength(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let left = Number(headers["Content-Length"] ?? Infinity);
    for await (const chunk of chunks) {
      left -= chunk.length;
      if (left < 0) break;
      yield chunk;
    }
    if (left === 0 || left === Infinity) return;
    const damage = damagedBlob();
    failure = damage;
    throw damage;
  }

  try {
    // Until the first byte, a failure of storage can still be answered with its own status.
    await once(stream, "readable");
    response.writeHead(status, headers);
    const send = (): Promise<void> => pipeline(stream, ofPromisedLength, response);
    await watchingForStall(site, request, () => response.destroy(), send);
  } catch {
    if (failure !== undefined) throw asOutage(failure);
  } finally {
    response.off("close", hangUp);
  }
}
