import type { S3ServiceException } from "@aws-sdk/client-s3";
import { StorageError } from "../../lib/storage/index.js";

const REFUSALS = new Set<number | undefined>([400, 403]);

/** S3's name for a failure, such as `AccessDenied`, or the system's, such as `ECONNREFUSED`. */
export function codeOf(error: unknown): string {
  const { code, name } = error as NodeJS.ErrnoException;
  return typeof code === "string" ? code : name;
}

export function outage(problem: string, options?: ErrorOptions): StorageError {
  return new StorageError("storage_unavailable", `S3 ${problem}.`, options);
}

export function silence(milliseconds: number): StorageError {
  return outage(`did not answer within ${Math.round(milliseconds) / 1000} s`);
}

/** S3 works, and says no: asking again soon will not help. */
export class Refusal extends StorageError {}

/** Keeps only the message of an SDK error: its other fields can echo a signed request's secrets. */
export function asOutage(error: unknown): StorageError {
  if (error instanceof StorageError) return error;
  const { message, $metadata } = error as Error & Partial<S3ServiceException>;
  if (message === "Region is missing") return outage("needs a region: set AWS_REGION");
  const Failure = REFUSALS.has($metadata?.httpStatusCode) ? Refusal : StorageError;
  const options = { cause: new Error(message) };
  return new Failure("storage_unavailable", `S3 failed with ${codeOf(error)}.`, options);
}
