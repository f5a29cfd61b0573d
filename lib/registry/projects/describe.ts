import type { ProjectDetails, ProjectInfo } from "../../schemas/manage.js";
import type { ProjectRow } from "../../storage/index.js";
import type { ProjectView } from "../project-view.js";
import { sortedRoles } from "./ownership.js";

/** What the programmatic and management APIs list about a project. */
export function describeRow(row: ProjectRow): ProjectInfo {
  return {
    name: row.name,
    displayName: row.displayName,
    serial: row.serial,
    size: row.size,
    status: row.status ?? "active",
    statusReason: row.statusReason ?? null,
    organization: row.organization ?? null,
    roles: sortedRoles(row),
    latestVersion: row.latest?.version ?? null,
  };
}

/** The same, with its releases and files. */
export function describeProject({ row, releases }: ProjectView): ProjectDetails {
  return {
    ...describeRow(row),
    releases: releases.map(({ version, createdAt, yanked, files }) => ({
      version,
      createdAt,
      yanked: yanked !== undefined,
      yankedReason: yanked?.reason ?? null,
      files: files.map(({ filename, size, digests, uploadedAt, uploadedBy }) => ({
        filename,
        size: size ?? null,
        sha256: digests.sha256 ?? null,
        uploadedAt,
        uploadedBy: uploadedBy ?? null,
      })),
    })),
  };
}
