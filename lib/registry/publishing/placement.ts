import { parseFilename } from "../../python/filename.js";
import type { FileRow, Project, ReleaseRow } from "../../storage/index.js";
import { requirePermission } from "../access.js";
import { type Caller, isOperator } from "../caller.js";
import { findInSources } from "../catalog.js";
import { adapterOf, type Core } from "../core.js";
import { quote, RegistryError } from "../errors.js";
import { retiredNameId } from "../projects/deletion.js";
import type { InspectedUpload } from "./upload.js";

/** What storage holds where an upload would go. */
export interface Placement {
  /** The serial to expect: the project's, its tombstone's, or null. */
  readonly serial: number | null;
  /** The live project, narrowed to the upload's release. */
  readonly project?: Project;
  readonly release?: ReleaseRow;
  /** The same file, when it is there already. */
  readonly duplicate?: FileRow;
}

/** Reads where an upload would go, and refuses it unless the caller may put it there. */
export async function place(
  core: Core,
  caller: Caller,
  upload: InspectedUpload,
): Promise<Placement> {
  const { project: name, version, identity } = upload.name;
  const adapter = adapterOf(core);
  const stored = await adapter.getProject(name, { release: version.canonical });
  const project = stored?.deleted ? undefined : stored;
  await requirePermission(core, caller, "publish", project ?? name);
  if (project === undefined && !isOperator(caller)) await requireFreeName(core, name);
  if (project?.status === "archived" || project?.status === "quarantined") {
    throw new RegistryError("forbidden", `${name} is ${project.status} and takes no uploads.`);
  }

  const duplicate = project && findDuplicate(project, upload);
  const retired = { kind: "deleted-file", id: retiredNameId(name, identity) };
  if (stored && !duplicate && (await adapter.getRecord(retired))) {
    throw new RegistryError(
      "filename_retired",
      `${upload.filename} was deleted, and a file name is never used twice. Publish a new version.`,
    );
  }
  return { serial: stored?.serial ?? null, project, release: project?.releases[0], duplicate };
}

/** A local project would hide the other one from everybody who installs from this index. */
export async function requireFreeName(core: Core, name: string): Promise<void> {
  const isListed = (await findInSources(core, name, { hurry: true })) !== undefined;
  if (!isListed && !(await core.upstream?.hasServed(name))) return;
  throw new RegistryError(
    "forbidden",
    `The name ${quote(name)} is served from ${isListed ? "a listed source" : "the upstream index"}. ` +
      "Only an operator may publish under it.",
  );
}

function findDuplicate(project: Project, upload: InspectedUpload): FileRow | undefined {
  const { filename, name, file } = upload;
  const rival = project.files.find((existing) =>
    name.packageType === "sdist"
      ? existing.packageType === "sdist"
      : parseFilename(existing.filename, project.name).identity === name.identity,
  );
  if (rival === undefined) return undefined;
  if (rival.filename === filename && rival.digests.sha256 === file.digests.sha256) return rival;
  const cause =
    rival.filename === filename
      ? `${filename} was published with other contents`
      : `this release has that ${name.packageType === "sdist" ? "sdist" : "wheel"} as ${rival.filename}`;
  // twine and Poetry look for these first words.
  throw new RegistryError("file_exists", `File already exists: ${cause}. Publish a new version.`);
}
