import { randomUUID } from "node:crypto";
import type { Readable } from "node:stream";
import { type Adapter, type ByteRange, eachRecord } from "../../lib/storage/index.js";

/** What every cached thing records. The sweep spares, and a backup copies, what `blobs` names. */
export interface Label {
  readonly project: string;
  readonly size: number;
  /** When it was last wanted, in milliseconds since 1970. */
  readonly usedAt: number;
  readonly blobs: readonly [string];
}

/** A record with its one blob. */
export interface Item<Details = unknown> {
  readonly id: string;
  readonly revision: string;
  readonly value: Label & Details;
}

const kind = "upstream";

/**
 * The cache's part of our storage. Bytes go first, under a key of their own, and each write expects
 * what its writer read, so processes can share it and a crash leaves at worst a stray blob.
 */
export class Shelf {
  readonly #storage: Adapter;

  constructor(storage: Adapter) {
    this.#storage = storage;
  }

  async get<Details>(id: string): Promise<Item<Details> | undefined> {
    return (await this.#storage.getRecord({ kind, id })) as Item<Details> | undefined;
  }

  list<Details>(prefix: string): AsyncIterable<Item<Details>> {
    return eachRecord(this.#storage, kind, prefix) as AsyncIterable<Item<Details>>;
  }

  open(item: Item, range?: ByteRange): Promise<Readable | undefined> {
    return this.#storage.openBlob(item.value.blobs[0], range);
  }

  /** Stores an item in place of `previous`. Gives `undefined` if another writer came first. */
  async put<Details extends Pick<Label, "project" | "size">>(
    id: string,
    details: Details,
    content: Readable,
    previous: Item | undefined,
  ): Promise<Item<Details> | undefined> {
    const key = `upstream/${randomUUID()}`;
    await this.#storage.putBlob(key, content, { size: details.size });
    const item = await this.#write<Details>(id, previous, {
      ...details,
      usedAt: Date.now(),
      blobs: [key],
    });
    const spare = item ? previous?.value.blobs[0] : key;
    if (spare) await this.#storage.deleteBlob(spare);
    return item;
  }

  /** Marks an item as used now. Gives `undefined` if another writer came first. */
  touch<Details>(
    item: Item<Details>,
    change?: Partial<Details>,
  ): Promise<Item<Details> | undefined> {
    return this.#write(item.id, item, { ...item.value, ...change, usedAt: Date.now() });
  }

  /** Removes an item, unless it has changed since it was read. */
  async remove({ id, revision, value }: Item): Promise<boolean> {
    const { committed } = await this.#storage.commit({
      expect: [{ kind, id, revision }],
      deleteRecords: [{ kind, id }],
    });
    if (committed) await this.#storage.deleteBlob(value.blobs[0]);
    return committed;
  }

  async #write<Details>(
    id: string,
    previous: Item | undefined,
    value: Label & Details,
  ): Promise<Item<Details> | undefined> {
    const item = { id, revision: randomUUID(), value };
    const { committed } = await this.#storage.commit({
      expect: [{ kind, id, revision: previous?.revision ?? null }],
      putRecords: [{ kind, ...item }],
    });
    return committed ? item : undefined;
  }
}
