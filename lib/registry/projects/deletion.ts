import { createHash } from "node:crypto";
import { parseFilename } from "../../python/filename.js";
import {
  eachRecord,
  type FileRow,
  type Project,
  type RecordKey,
  type ReleaseRow,
} from "../../storage/index.js";
import { requireOperator } from "../access.js";
import { blobKeysOf } from "../blobs.js";
import type { Caller } from "../caller.js";
import { adapterOf, type Core } from "../core.js";
import { quote, RegistryError } from "../errors.js";
import type { NewEvent } from "../events.js";
import { headlinesOf, isQuarantined } from "../project-view.js";
import { newRecord } from "../transaction.js";
import { changeProject, type ProjectEdit, requireRelease } from "./change-project.js";

/** The id of the `deleted-file` record that bars every spelling of a file's name. */
export function retiredNameId(project: string, identity: string): string {
  return `${project}/${createHash("sha256").update(identity).digest("hex")}`;
}

/** Deletes one file. Its release stays, even when empty. */
export function deleteFile(
  core: Core,
  caller: Caller,
  name: string,
  filename: string,
): Promise<void> {
  return changeProject(core, caller, name, (project) => {
    const file = project.files.find((candidate) => candidate.filename === filename);
    if (file === undefined) {
      throw new RegistryError("not_found", `${project.name} has no file named ${quote(filename)}.`);
    }
    const { version } = requireRelease(project, file.release);
    return {
      ...removal(caller, project, [], [file]),
      events: [deleted(project, version, filename)],
    };
  });
}

/** Deletes a release with its files. */
export function deleteRelease(
  core: Core,
  caller: Caller,
  name: string,
  version: string,
): Promise<void> {
  return changeProject(core, caller, name, (project) =>
    releaseRemoval(caller, project, [requireRelease(project, version)]),
  );
}

/** Deletes a project with all that it holds, and leaves a tombstone. */
export function deleteProject(core: Core, caller: Caller, name: string): Promise<void> {
  return changeProject(core, caller, name, async (project) => {
    const deleteRecords: RecordKey[] = [];
    for await (const { kind, id } of eachRecord(adapterOf(core), "publisher", `${project.name}/`)) {
      deleteRecords.push({ kind, id });
    }
    const edit = removal(caller, project, project.releases, project.files);
    const cleared = { status: undefined, statusReason: undefined, organization: undefined };
    const row = { ...edit.row, ...cleared, roles: [], deleted: true };
    return { ...edit, row, deleteRecords, events: [deleted(project, null, null)] };
  });
}

/** The edit that deletes some releases with their files. */
export function releaseRemoval(
  caller: Caller,
  project: Project,
  releases: readonly ReleaseRow[],
): ProjectEdit {
  const keys = new Set(releases.map(({ key }) => key));
  const files = project.files.filter(({ release }) => keys.has(release));
  const events = releases.map(({ version }) => deleted(project, version, null));
  return { ...removal(caller, project, releases, files), events };
}

function removal(
  caller: Caller,
  project: Project,
  releases: readonly ReleaseRow[],
  files: readonly FileRow[],
): Omit<ProjectEdit, "events"> {
  // Or its owner could destroy the evidence, and then take the name afresh.
  if (isQuarantined(project)) requireOperator(caller, "delete from a quarantined project");
  const gone = new Set(releases);
  return {
    row: {
      size: files.reduce((size, file) => size - (file.size ?? 0), project.size),
      ...headlinesOf(project.releases.filter((release) => !gone.has(release))),
    },
    deleteReleases: releases.map(({ key }) => key),
    deleteFiles: files.map(({ filename }) => filename),
    putRecords: files.map(({ filename }) => {
      const id = retiredNameId(project.name, parseFilename(filename, project.name).identity);
      return newRecord("deleted-file", id, { filename });
    }),
    droppedBlobs: blobKeysOf(releases, files),
  };
}

function deleted(project: Project, version: string | null, filename: string | null): NewEvent {
  return { action: "deleted", project: project.name, details: { version, filename } };
}
