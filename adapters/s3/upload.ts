import { PassThrough, pipeline, type Readable } from "node:stream";
import type { S3Client, UploadPartCommand } from "@aws-sdk/client-s3";
import type { Connection } from "./connection.js";
import { loadSdk, loadUploader } from "./sdk.js";

const MEBIBYTE = 2 ** 20;
const SMALLEST_PART_BYTES = 5 * MEBIBYTE;
const MOST_PARTS = 10_000;
const PARTS_AT_ONCE = 2;
/** Joining thousands of parts can take S3 minutes. */
const COMPLETION_PATIENCE = 10;

/** Stores a stream, in parts if it is long. A failure leaves no object and no parts behind. */
export async function upload(
  connection: Connection,
  target: { Bucket: string; Key: string },
  content: Readable,
  size = 0,
): Promise<void> {
  // Joined before any await, so that an early error of the content has a listener.
  const body = pipeline(content, new PassThrough(), () => {});
  try {
    const { Upload } = await loadUploader();
    await new Upload({
      client: await withDeadlines(connection, (error) => body.destroy(error)),
      params: { ...target, Body: body, ContentType: "application/octet-stream" },
      partSize: Math.max(SMALLEST_PART_BYTES, Math.ceil(size / MOST_PARTS)),
      queueSize: PARTS_AT_ONCE,
    }).done();
  } finally {
    content.destroy();
  }
}

/** `Upload` has no timeouts, and after one part fails it would go on reading for the others. */
async function withDeadlines(
  connection: Connection,
  onFailure: (error: Error) => void,
): Promise<S3Client> {
  const { CompleteMultipartUploadCommand } = await loadSdk();
  const send = (command: UploadPartCommand): Promise<unknown> => {
    const bytes = (command.input.Body as Uint8Array | undefined)?.length ?? 0;
    const isLast = command instanceof CompleteMultipartUploadCommand;
    const patience = isLast ? COMPLETION_PATIENCE : 1 + Math.floor(bytes / MEBIBYTE);
    return connection
      .request(({ client, options }) => client.send(command, options), patience)
      .catch((error: Error) => {
        onFailure(error);
        throw error;
      });
  };
  return Object.create(await connection.client(), { send: { value: send } }) as S3Client;
}
