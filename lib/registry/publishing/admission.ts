import { requireUploader } from "../access.js";
import type { Caller } from "../caller.js";
import { type Core, perCore } from "../core.js";
import { RegistryError } from "../errors.js";

const RETRY_AFTER_SECONDS = 2;

const inFlightOf = perCore(() => ({ count: 0 }));

/** Runs an upload if its caller can write at all and there is room, before any of it is spooled. */
export async function admitUpload<Result>(
  core: Core,
  caller: Caller,
  upload: () => Promise<Result>,
): Promise<Result> {
  requireUploader(caller);
  const inFlight = inFlightOf(core);
  const { uploadsInFlight } = core.settings.limits;
  if (inFlight.count >= uploadsInFlight) {
    throw new RegistryError(
      "unavailable",
      `The index is busy with ${uploadsInFlight} uploads (limits.uploadsInFlight). Try again shortly.`,
      { retryAfterSeconds: RETRY_AFTER_SECONDS },
    );
  }
  inFlight.count += 1;
  try {
    return await upload();
  } finally {
    inFlight.count -= 1;
  }
}
