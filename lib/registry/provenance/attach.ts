import { PackagingError } from "../../python/errors.js";
import { parseFilename } from "../../python/filename.js";
import type { BlobReference, FileRow, Project, ProjectQuery } from "../../storage/index.js";
import { requireOperator } from "../access.js";
import { discardBlobs, putSmallBlob } from "../blobs.js";
import type { Caller } from "../caller.js";
import { projectKey } from "../catalog.js";
import type { Core } from "../core.js";
import { quote, RegistryError } from "../errors.js";
import type { NewEvent } from "../events.js";
import { changeProject, readStored, requireRelease, ROW_ONLY } from "../projects/change-project.js";
import { checkProvenance } from "./provenance-object.js";
import { verifierOf } from "./verifier.js";

/** Checks a provenance object against a published file, and makes it the one that is served. */
export async function attachProvenance(
  core: Core,
  caller: Caller,
  givenName: string,
  filename: string,
  input: unknown,
): Promise<{ verified: boolean }> {
  requireOperator(caller, "attach provenance; others upload attestations with the file");
  const name = projectKey(givenName);
  const query = releaseOf(name, filename);
  const { digests } = requireFile(await readStored(core, caller, name, query), filename);
  const verifier = verifierOf(core);
  const verified = verifier !== undefined;
  const subject = { project: name, filename, sha256: digests.sha256 ?? "" };
  const bytes = Buffer.from(JSON.stringify(await checkProvenance(input, subject, verifier)));
  const { fieldBytes } = core.settings.limits;
  if (bytes.length > fieldBytes) {
    const message = `The provenance object is over ${fieldBytes} bytes (limits.fieldBytes).`;
    throw new RegistryError("too_large", message);
  }

  await withProvenanceBlob(core, bytes, async (blob) => {
    let isUsed = false;
    await changeProject(
      core,
      caller,
      name,
      (project) => {
        // A name is never used twice, so this is still the file that was checked.
        const { provenance: old, ...rest } = requireFile(project, filename);
        isUsed = old?.sha256 !== blob.sha256 || (verified && !old?.verified);
        if (!isUsed) return undefined;
        const file = { ...rest, provenance: { ...blob, verified } };
        const droppedBlobs = old ? [old.key] : [];
        return { putFiles: [file], droppedBlobs, events: [attachmentEvent(project, file)] };
      },
      query,
    );
    return isUsed;
  });
  return { verified };
}

/** Stores a provenance object for `commit`, and deletes it again unless that comes to refer to it. */
export async function withProvenanceBlob(
  core: Core,
  bytes: Buffer,
  commit: (blob: BlobReference) => Promise<boolean>,
): Promise<void> {
  const blob = await putSmallBlob(core, bytes);
  let mayBeUsed = true;
  try {
    mayBeUsed = await commit(blob);
  } catch (error) {
    // After an outage the commit may still have landed, so the blob is left to the sweep.
    mayBeUsed = !(error instanceof RegistryError) || error.code.startsWith("storage_");
    throw error;
  } finally {
    if (!mayBeUsed) await discardBlobs(core, [blob.key]);
  }
}

/** The event for a file that has been given provenance. */
export function attachmentEvent(project: Project, file: FileRow): NewEvent {
  const { version } = requireRelease(project, file.release);
  const details = {
    version,
    filename: file.filename,
    verified: file.provenance?.verified === true,
  };
  return { action: "provenanceAttached", project: project.name, details };
}

/** The refusal for a file that a project does not have. */
export function fileNotFound(project: string, filename: string): RegistryError {
  return new RegistryError("not_found", `${project} has no file named ${quote(filename)}.`);
}

function requireFile({ name, files }: Project, filename: string): FileRow {
  const file = files.find((candidate) => candidate.filename === filename);
  if (file === undefined) throw fileNotFound(name, filename);
  return file;
}

function releaseOf(project: string, filename: string): ProjectQuery {
  try {
    return { release: parseFilename(filename, project).version.canonical };
  } catch (error) {
    if (error instanceof PackagingError) return ROW_ONLY;
    throw error;
  }
}
