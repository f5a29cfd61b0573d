import { StalledError } from "./errors.js";

/** How long a read waits for a connection, and then for its answer. */
export const READ_TIMEOUT_MS = 5_000;
/** The same for each statement of a write, which may wait for the commits of other processes. */
export const WRITE_TIMEOUT_MS = 10_000;

/** Settles as `work` does, unless that takes too long: then it calls `giveUp` and rejects. */
export function withDeadline<T>(
  work: Promise<T>,
  milliseconds: number,
  giveUp: () => void,
): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(new StalledError(milliseconds));
      giveUp();
    }, milliseconds);
    work.then(resolve, reject).then(
      () => clearTimeout(timer),
      () => {},
    );
  });
}
