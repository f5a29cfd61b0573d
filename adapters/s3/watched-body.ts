import { Readable } from "node:stream";
import { asOutage, silence } from "./outage.js";

/**
 * Passes on a response body, and fails if S3 falls silent. The clock runs only while the reader
 * waits, because a socket's own timeout would also cut off a reader who is merely slow.
 */
export function watchedBody(body: Readable, timeoutMs: number, release: () => void): Readable {
  let timer: NodeJS.Timeout | undefined;
  const watched = new Readable({
    read() {
      clearTimeout(timer);
      timer = setTimeout(() => watched.destroy(silence(timeoutMs)), timeoutMs).unref();
      body.resume();
    },
    destroy(error, done) {
      clearTimeout(timer);
      if (!body.readableEnded) release();
      // The body may break before the reader listens; reading it then still throws the error.
      watched.once("error", () => {});
      done(error);
    },
  });
  const pass = (chunk: Buffer | null): void => {
    clearTimeout(timer);
    if (!watched.push(chunk)) body.pause();
  };
  body.pause().on("data", pass);
  body.on("end", () => pass(null));
  body.on("error", (error) => watched.destroy(asOutage(error)));
  return watched;
}
