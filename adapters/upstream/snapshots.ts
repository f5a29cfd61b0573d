import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import type { Item, Shelf } from "./shelf.js";

/** What the last answer for a resource was. The label's `usedAt` is when it was last asked for. */
export interface Validity {
  readonly url: string;
  readonly etag?: string;
  /** The upstream has dropped it. It is kept for the times at which we first saw its files. */
  readonly gone?: boolean;
}

/** A stored resource, read into memory and deeply frozen. */
export interface Snapshot<Value> {
  readonly item: Item<Validity>;
  readonly value: Value;
  /** Roughly the memory that it holds. */
  readonly bytes: number;
}

/** Reads an item's blob, unless `known` is of the same one. A lost or damaged blob is a miss. */
export async function loadSnapshot<Value>(
  shelf: Shelf,
  item: Item<Validity>,
  known: Snapshot<Value> | undefined,
): Promise<Snapshot<Value> | undefined> {
  if (known?.item.value.blobs[0] === item.value.blobs[0]) return { ...known, item };
  const content = await shelf.open(item);
  const json = content && (await promisify(gunzip)(await buffer(content)).catch(() => undefined));
  return json && toSnapshot(item, json.toString());
}

/** Stores a value in place of `replaced`. Gives `undefined` if another writer came first. */
export async function saveSnapshot<Value>(
  shelf: Shelf,
  { id, project }: { id: string; project: string },
  json: string,
  validity: Validity,
  replaced: Item | undefined,
): Promise<Snapshot<Value> | undefined> {
  const packed = await promisify(gzip)(json);
  const details = { project, size: packed.length, ...validity };
  const item = await shelf.put(id, details, Readable.from([packed]), replaced);
  return item && toSnapshot(item, json);
}

/** Parsing afresh also frees the page's text, which the strings cut from it would keep alive. */
function toSnapshot<Value>(item: Item<Validity>, json: string): Snapshot<Value> {
  return { item, value: deepFreeze(JSON.parse(json) as Value), bytes: 2 * json.length + 1024 };
}

function deepFreeze<Value>(value: Value): Value {
  if (typeof value === "object" && value !== null) Object.values(value).forEach(deepFreeze);
  return Object.freeze(value);
}
