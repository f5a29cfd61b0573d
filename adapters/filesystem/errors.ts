import { StorageError } from "../../lib/storage/index.js";

/** Whether a system call failed with one of these codes. */
export function hasCode(error: unknown, ...codes: readonly string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException | undefined)?.code ?? "");
}

/** For `catch`: turns "no such file" into `undefined`, and throws all else. */
export function ignoreMissing(error: unknown): undefined {
  if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
  throw error;
}

/** Reports a full disk or a spent quota as `storage_full`, and leaves other errors alone. */
export function explainWriteError(error: unknown): unknown {
  return hasCode(error, "ENOSPC", "EDQUOT")
    ? new StorageError("storage_full", "The disk that holds the files is full.", { cause: error })
    : error;
}
