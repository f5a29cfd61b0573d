import type { BlobReader } from "./blobs.js";
import type { Project, ProjectRow } from "./project.js";

/** Narrows what {@link Source.getProject} reads. */
export interface ProjectQuery {
  /**
   * A release key. The project comes back with that release and its files alone, or with none if
   * it has no such release, at a cost that does not grow with its other releases.
   */
  readonly release?: string;
  /** Asks a source that would wait for background work, such as hashing, to answer at once. */
  readonly hurry?: boolean;
  /**
   * The caller learns from the journal what changed during the read, so the releases and files of a
   * large project may be from different moments. An adapter may ignore it.
   */
  readonly piecemeal?: boolean;
}

/**
 * Somewhere that projects can be read from: enough to serve every read route.
 *
 * Absent is `undefined`, and an outage rejects: it must never look like absence. Results are copies
 * or deeply frozen, so that no caller can change what is stored through them. Every method works
 * without a prior call to `ready`.
 */
export interface Source extends BlobReader {
  /** Every project once, tombstones included, in any order, without reading releases or files. */
  listProjects(): Promise<readonly ProjectRow[]>;

  /**
   * One project, or its tombstone, by normalised name. The row, releases and files are all from one
   * moment: never part before a commit and part after.
   *
   * A source that is not an adapter is asked on every request, so it should answer from memory.
   */
  getProject(name: string, query?: ProjectQuery): Promise<Project | undefined>;

  /** Optional: finishes set-up, and rejects with the cause if the source cannot be used. */
  ready?(): Promise<void>;

  /** Optional: releases what the source itself opened, and nothing that it was given. */
  close?(): Promise<void>;
}
