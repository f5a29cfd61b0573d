import { text } from "node:stream/consumers";
import { unexpectedStatus, type UpstreamClient } from "./client.js";
import { type Answer, namesProject, type Resource } from "./resources.js";
import type { Item, Shelf } from "./shelf.js";
import { loadSnapshot, saveSnapshot, type Snapshot, type Validity } from "./snapshots.js";

/** What our storage holds for a resource: a record, and its snapshot unless the blob is lost. */
export interface Stored<Value> {
  readonly item?: Item<Validity>;
  readonly snapshot?: Snapshot<Value>;
}

/** Reads what this or another process last stored. */
export async function readStored<Value>(
  shelf: Shelf,
  id: string,
  known: Snapshot<Value> | undefined,
): Promise<Stored<Value>> {
  const item = await shelf.get<Validity>(id);
  return { item, snapshot: item && (await loadSnapshot(shelf, item, known)) };
}

/** Asks the upstream for a resource and stores the answer, which is `undefined` for an unknown one. */
export async function revalidate<Value>(
  client: UpstreamClient,
  shelf: Shelf,
  resource: Resource<Value>,
  { item, snapshot }: Stored<Value>,
): Promise<Snapshot<Value> | undefined> {
  const { url } = resource;
  const last = snapshot?.item.value;
  const reply = await ask(
    client,
    resource,
    last?.url === url && !last.gone ? last.etag : undefined,
  );

  const keep = async (change: Partial<Validity>): Promise<Snapshot<Value> | undefined> => {
    const touched = snapshot && (await shelf.touch(snapshot.item, change));
    return touched && { ...snapshot, item: touched };
  };
  let saved: Snapshot<Value> | undefined;
  if (reply === "absent") {
    if (last && !last.gone) await keep({ gone: true });
    return undefined;
  } else if (reply === "unchanged") {
    saved = await keep({});
  } else {
    const json = JSON.stringify(await resource.read(reply, snapshot?.value));
    const validity = { url, etag: reply.etag ?? "", gone: false };
    saved =
      json === JSON.stringify(snapshot?.value)
        ? await keep(validity)
        : await saveSnapshot(shelf, resource, json, validity, item);
  }
  // On a conflict, another process has just asked too, and all should show the same.
  saved ??= (await readStored(shelf, resource.id, snapshot)).snapshot;
  return saved ?? revalidate(client, shelf, resource, { item: await shelf.get(resource.id) });
}

function ask(
  client: UpstreamClient,
  { url, accept, project }: Resource<unknown>,
  etag: string | undefined,
): Promise<(Answer & { etag?: string }) | "unchanged" | "absent"> {
  const request = {
    url: new URL(url),
    kind: "page",
    sizeLimit: "pageBytes",
    headers: { accept, ...(etag ? { "if-none-match": etag } : {}) },
    mayFollow: (target: URL) => namesProject(target, project),
  } as const;
  return client.get(request, async (response) => {
    const { status, header } = response;
    if (status === 304 && etag) return "unchanged";
    if (status === 404 || status === 410) return "absent";
    if (status !== 200) throw unexpectedStatus(response, project);
    const contentType = header("content-type") ?? "";
    return {
      url: response.url,
      contentType,
      etag: header("etag"),
      text: await text(response.body),
    };
  });
}
