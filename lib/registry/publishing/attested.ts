import type { Caller } from "../caller.js";
import type { Core } from "../core.js";
import { RegistryError } from "../errors.js";
import { rowOf } from "../projects/change-project.js";
import { attachmentEvent, withProvenanceBlob } from "../provenance/attach.js";
import {
  type VerifiedAttestations,
  verifyAttestations,
} from "../provenance/upload-attestations.js";
import { verifierOf } from "../provenance/verifier.js";
import { settlePublishers } from "../publishers/settle.js";
import { transact } from "../transaction.js";
import { place, type Placement } from "./placement.js";
import type { InspectedUpload } from "./upload.js";

/** Verifies an upload's attestations, if it has any, and that publishers of the project signed them. */
export async function verifyUpload(
  core: Core,
  caller: Caller,
  { attestations, filename, name, file }: InspectedUpload,
  { project }: Placement,
): Promise<VerifiedAttestations | undefined> {
  if (attestations === undefined) return undefined;
  const subject = { project: name.project, filename, sha256: file.digests.sha256 };
  const attested = await verifyAttestations(attestations, subject, verifierOf(core));
  // The commit asks again. Asking now spares storing a file that would be refused.
  const destination = { row: project ?? { name: name.project }, isNew: project === undefined };
  await settlePublishers(core, caller, destination, attested.jobs);
  return attested;
}

/** Gives a file that was published without provenance the attestations of a repeated upload. */
export async function addMissingProvenance(
  core: Core,
  caller: Caller,
  upload: InspectedUpload,
  { provenance, jobs }: VerifiedAttestations,
): Promise<void> {
  if ((await place(core, caller, upload)).duplicate?.provenance) return;
  await withProvenanceBlob(core, Buffer.from(JSON.stringify(provenance)), (blob) =>
    transact(core, caller, upload.name.project, async () => {
      const { project, duplicate } = await place(core, caller, upload);
      if (!project || !duplicate) {
        throw new RegistryError("conflict", `${upload.filename} has just been deleted.`);
      }
      if (duplicate.provenance) return { result: false };
      const { expect } = await settlePublishers(core, caller, { row: project, isNew: false }, jobs);
      const file = { ...duplicate, provenance: { ...blob, verified: true } };
      return {
        result: true,
        change: {
          expect: [...expect, { project: project.name, serial: project.serial }],
          project: { row: rowOf(project), putFiles: [file] },
        },
        events: [attachmentEvent(project, file)],
      };
    }),
  );
}
