import type {
  FileRow,
  Project,
  ProjectChange,
  ProjectRow,
  ReleaseRow,
} from "../../lib/storage/index.js";

/** One project, indexed so that reading or changing a release does not touch the others. */
export class StoredProject {
  readonly #releases = new Map<string, ReleaseRow>();
  readonly #files = new Map<string, FileRow>();
  readonly #filesByRelease = new Map<string, Set<FileRow>>();

  constructor(public row: ProjectRow) {}

  read(key?: string): Project {
    if (key === undefined) {
      return {
        ...this.row,
        releases: [...this.#releases.values()],
        files: [...this.#files.values()],
      };
    }
    const release = this.#releases.get(key);
    if (release === undefined) return { ...this.row, releases: [], files: [] };
    return { ...this.row, releases: [release], files: [...(this.#filesByRelease.get(key) ?? [])] };
  }

  apply(change: Omit<ProjectChange, "row">): void {
    for (const key of change.deleteReleases ?? []) this.#releases.delete(key);
    for (const filename of change.deleteFiles ?? []) this.#deleteFile(filename);
    for (const release of change.putReleases ?? []) this.#releases.set(release.key, release);
    for (const file of change.putFiles ?? []) this.#putFile(file);
  }

  #putFile(file: FileRow): void {
    this.#deleteFile(file.filename);
    this.#files.set(file.filename, file);
    const siblings = this.#filesByRelease.get(file.release) ?? new Set();
    this.#filesByRelease.set(file.release, siblings.add(file));
  }

  #deleteFile(filename: string): void {
    const file = this.#files.get(filename);
    if (file === undefined) return;
    this.#files.delete(filename);
    const siblings = this.#filesByRelease.get(file.release);
    siblings?.delete(file);
    if (siblings?.size === 0) this.#filesByRelease.delete(file.release);
  }
}
