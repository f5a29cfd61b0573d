import { unexpectedStatus } from "./client.js";
import type { Context } from "./context.js";
import { upstreamFailed } from "./failures.js";
import { byteCount } from "./links.js";
import type { RemoteFile } from "./page.js";
import type { Spool } from "./spool.js";
import { verified } from "./verify.js";

/** Fetches a file into a spool, and resolves once it has passed its checks. */
export async function download(
  { client, settings }: Context,
  remote: RemoteFile,
  spool: Spool,
  onLength: (length: number | undefined) => void,
): Promise<void> {
  const sizeLimit = remote.metadataOf ? "pageBytes" : "fileBytes";
  if ((remote.size ?? 0) > settings[sizeLimit]) {
    throw upstreamFailed(`lists ${remote.filename} as larger than upstream.${sizeLimit}`);
  }
  await client.get({ url: new URL(remote.url), kind: "file", sizeLimit }, async (response) => {
    if (response.status !== 200) throw unexpectedStatus(response, remote.filename);
    const length = byteCount(response.header("content-length"));
    for await (const chunk of verified(response.body, remote)) {
      onLength(length);
      await spool.append(chunk);
    }
  });
}
