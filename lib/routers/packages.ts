import etag from "etag";
import type { Request, Response } from "express";
import { once } from "node:events";
import type { OutgoingHttpHeaders } from "node:http";
import { isUnchanged, requestedRange } from "../http/conditions.js";
import { identify } from "../http/credentials.js";
import { param } from "../http/request.js";
import type { Area, Site } from "../http/site.js";
import { sendStream } from "../http/streams.js";
import { readsArePrivate } from "../registry/access.js";
import { openBlob } from "../registry/blobs.js";
import { type Download, findDownload, measured, readSmallDownload } from "../registry/downloads.js";
import { RegistryError } from "../registry/errors.js";

/** Downloads, which both the index API and the JSON API link to. */
export const packagesArea: Area = {
  name: "packages",
  routes: (site) => [
    {
      method: "get",
      path: "/packages/:project/:filename",
      async handle(request, response) {
        const caller = await identify(site, request);
        const [project, filename] = [param(request, "project"), param(request, "filename")];
        await sendDownload(
          site,
          request,
          response,
          await findDownload(site.core, caller, project, filename),
        );
      },
    },
  ],
};

async function sendDownload(
  site: Site,
  request: Request,
  response: Response,
  found: Download,
): Promise<void> {
  const { key, sha256 } = found.blob;
  const validators = {
    etag: sha256 === undefined ? etag(key) : `"${sha256}"`,
    "last-modified": new Date(found.file.uploadedAt).toUTCString(),
  };
  const headers: OutgoingHttpHeaders = {
    ETag: validators.etag,
    "Last-Modified": validators["last-modified"],
    "Cache-Control": cacheControlOf(site, found),
  };
  if (isUnchanged(request, validators)) return void response.writeHead(304, headers).end();

  const download = await measured(site.core, found);
  const { view, blob } = download;
  const range =
    blob.size === undefined ? undefined : requestedRange(request, blob.size, validators);
  if (range === "unsatisfiable") {
    response.setHeader("Content-Range", `bytes */${blob.size}`);
    throw new RegistryError("range_not_satisfiable", `The file has only ${blob.size} bytes.`);
  }
  const status = range ? 206 : 200;
  headers["Content-Type"] = "application/octet-stream";
  headers["X-Content-Type-Options"] = "nosniff";
  if (blob.size !== undefined) {
    headers["Accept-Ranges"] = "bytes";
    headers["Content-Length"] = range ? range.end - range.start + 1 : blob.size;
  }
  if (range) headers["Content-Range"] = `bytes ${range.start}-${range.end}/${blob.size}`;
  if (request.method === "HEAD") return void response.writeHead(status, headers).end();

  const url = download.isDistribution ? await view.source.blobUrl?.(blob.key) : undefined;
  if (url !== undefined) {
    const redirection = {
      Location: url,
      "Cache-Control": "private, no-store",
      "Content-Length": 0,
    };
    return void response.writeHead(302, redirection).end();
  }
  const bytes = await readSmallDownload(site.core, download);
  if (bytes !== undefined) {
    response
      .writeHead(status, headers)
      .end(range ? bytes.subarray(range.start, range.end + 1) : bytes);
    return;
  }
  // Behind another response on its connection, this one would never hear that the client has left.
  if (response.socket === null) await once(response, "socket");
  const stream = await openBlob(view, blob.key, range);
  await sendStream(site, request, response, stream, { status, headers });
}

function cacheControlOf({ core }: Site, { view }: Download): string {
  // Never `public`, which would let a shared cache keep what the host's own login guards.
  const audience = readsArePrivate(core) ? "private, " : "";
  // Whoever owns a listed bucket can replace an object, which we cannot forbid.
  const lifetime = view.origin === "source" ? "no-cache" : "max-age=31536000, immutable";
  return `${audience}${lifetime}, no-transform`;
}
