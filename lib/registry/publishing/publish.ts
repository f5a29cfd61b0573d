import { parseVersion } from "../../python/version.js";
import {
  type BlobReference,
  type FileRow,
  type ProjectChange,
  type ReleaseRow,
  timestamp,
} from "../../storage/index.js";
import { blobKeysOf } from "../blobs.js";
import { actorOf, type Caller } from "../caller.js";
import type { Core } from "../core.js";
import { RegistryError } from "../errors.js";
import { headlinesOf } from "../project-view.js";
import { rowOf } from "../projects/change-project.js";
import type { VerifiedAttestations } from "../provenance/upload-attestations.js";
import { settlePublishers } from "../publishers/settle.js";
import { transact } from "../transaction.js";
import { addMissingProvenance, verifyUpload } from "./attested.js";
import { inspect } from "./inspect.js";
import { newProjectRow } from "./new-project.js";
import { place, type Placement } from "./placement.js";
import { askHost } from "./policy.js";
import { type FileBlobs, UploadBlobs } from "./upload-blobs.js";
import type { InspectedUpload, Upload } from "./upload.js";

/** What an accepted upload came to. */
export interface Published {
  /** The normalised name. */
  readonly project: string;
  readonly version: string;
  readonly filename: string;
  /** False when the same file was there already, so that nothing changed. */
  readonly created: boolean;
}

const LONGEST_SUMMARY = 512;

/** Checks an upload, stores its bytes, then commits it. A refusal leaves nothing behind. */
export async function publishUpload(core: Core, caller: Caller, input: Upload): Promise<Published> {
  const upload = await inspect(core, input);
  const placement = await place(core, caller, upload);
  const attested = await verifyUpload(core, caller, upload, placement);
  const published = placement.duplicate
    ? outcome(upload, placement.release, false)
    : await store(core, caller, upload, placement, attested);
  if (attested && !published.created) await addMissingProvenance(core, caller, upload, attested);
  return published;
}

async function store(
  core: Core,
  caller: Caller,
  upload: InspectedUpload,
  placement: Placement,
  attested: VerifiedAttestations | undefined,
): Promise<Published> {
  await askHost(core, caller, upload, attested?.provenance);
  const blobs = new UploadBlobs(core, upload);
  let referenced: readonly string[] = [];
  try {
    const [stored] = await Promise.all([
      blobs.putFile(attested && Buffer.from(JSON.stringify(attested.provenance))),
      placement.release ? undefined : blobs.putDetails(),
    ]);
    return await transact(core, caller, upload.name.project, async () => {
      referenced = [];
      const current = await place(core, caller, upload);
      if (current.duplicate) return { result: outcome(upload, current.release, false) };
      const release = current.release ?? newRelease(upload, await blobs.putDetails());
      const file = newFile(caller, upload, release, stored);
      const change = projectChange(caller, upload, current, release, file);
      const target = { row: change.row, isNew: current.project === undefined };
      const publishers = await settlePublishers(core, caller, target, attested?.jobs);
      const { expect, events, ...records } = publishers;
      // From here a failed commit may still have landed, so its blobs are left to the sweep.
      referenced = blobKeysOf([release], [file]);
      const { project } = upload.name;
      const { size, digests } = upload.file;
      const details = {
        version: release.version,
        filename: file.filename,
        size,
        sha256: digests.sha256,
      };
      return {
        result: outcome(upload, release, true),
        change: {
          expect: [...expect, { project, serial: current.serial }],
          project: change,
          ...records,
        },
        events: [...events, { action: "published", project, details }],
      };
    });
  } catch (error) {
    if (error instanceof RegistryError && !error.code.startsWith("storage_")) referenced = [];
    throw error;
  } finally {
    await blobs.discardExcept(referenced);
  }
}

function newRelease(upload: InspectedUpload, details: BlobReference): ReleaseRow {
  const { name, metadata } = upload;
  return {
    key: name.version.canonical,
    version: (parseVersion(metadata.version) ?? name.version).normalized,
    createdAt: upload.uploadedAt ?? timestamp(),
    summary: metadata.summary?.slice(0, LONGEST_SUMMARY),
    requiresPython: metadata.requiresPython,
    details,
  };
}

function newFile(
  caller: Caller,
  upload: InspectedUpload,
  release: ReleaseRow,
  blobs: FileBlobs,
): FileRow {
  return {
    filename: upload.filename,
    release: release.key,
    size: upload.file.size,
    digests: upload.file.digests,
    packageType: upload.name.packageType,
    pythonVersion: upload.name.pythonVersion,
    uploadedAt: upload.uploadedAt ?? timestamp(),
    uploadedBy: actorOf(caller) ?? undefined,
    requiresPython: release.requiresPython,
    comment: upload.comment,
    ...blobs,
  };
}

function projectChange(
  caller: Caller,
  upload: InspectedUpload,
  { project, release: existing, serial }: Placement,
  release: ReleaseRow,
  file: FileRow,
): ProjectChange {
  const displayName = upload.metadata.name;
  const before = project
    ? rowOf(project)
    : newProjectRow(caller, upload.name.project, displayName, serial);
  const row = { ...before, size: before.size + upload.file.size };
  // The first upload's metadata for a release is kept.
  if (existing) return { row, putFiles: [file] };
  const headlines = headlinesOf([before.latest ?? release, before.newest ?? release, release]);
  return { row: { ...row, displayName, ...headlines }, putReleases: [release], putFiles: [file] };
}

function outcome(
  upload: InspectedUpload,
  release: ReleaseRow | undefined,
  created: boolean,
): Published {
  const { filename, name } = upload;
  const version = release?.version ?? name.version.normalized;
  return { project: name.project, version, filename, created };
}
