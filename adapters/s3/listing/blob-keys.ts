import type { ObjectVersion } from "./listed-file.js";

/** The object itself, the core metadata inside it, or that metadata as JSON. */
export type BlobPart = "object" | "metadata" | "details";

export function blobKey(object: ObjectVersion, part: BlobPart): string {
  return `listing/${object.id}/${part}`;
}

export function parseBlobKey(key: string): { id: string; part: BlobPart } | undefined {
  const [, id, part] = /^listing\/(\w+)\/(object|metadata|details)$/.exec(key) ?? [];
  return id === undefined ? undefined : { id, part: part as BlobPart };
}
