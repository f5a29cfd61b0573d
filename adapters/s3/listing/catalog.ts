import type { ProjectRow } from "../../../lib/storage/index.js";
import type { Distribution, ListedFile, ObjectVersion } from "./listed-file.js";
import { takeSnapshot, type Snapshot } from "./snapshot.js";

interface ListedProject {
  readonly files: ListedFile[];
  view?: ProjectView;
}

/** A project as it stands, and those of its files that have yet to be read. */
export interface ProjectView extends Snapshot {
  readonly unread: readonly ListedFile[];
}

/** What the last listing held. A project's snapshot is taken when first asked for after a change. */
export class Catalog {
  readonly #projects = new Map<string, ListedProject>();
  #files = new Map<string, ListedFile>();
  #signatures = new Map<string, ObjectVersion>();
  #serial = 0;

  /** Takes in a listing, keeping what is known of unchanged files. Returns the files that went. */
  replace(listing: Map<string, Map<string, Distribution>>): ListedFile[] {
    const before = this.#files;
    this.#files = new Map();
    this.#signatures = new Map();
    for (const name of new Set([...this.#projects.keys(), ...listing.keys()])) {
      const known = this.#projects.get(name);
      const listed = [...(listing.get(name)?.values() ?? [])];
      const isSame = known !== undefined && fingerprint(known.files) === fingerprint(listed);
      const files = listed.map((distribution) => {
        const { object, signature } = distribution;
        const file: ListedFile = before.get(object.id) ?? distribution;
        file.signature = signature;
        this.#files.set(object.id, file);
        if (signature) this.#signatures.set(signature.id, signature);
        return file;
      });
      if (!isSame) this.#projects.set(name, { files });
    }
    return [...before.values()].filter(({ object }) => !this.#files.has(object.id));
  }

  /** Records what reading a file has shown. */
  update(file: ListedFile, facts: Omit<ListedFile, keyof Distribution>): void {
    Object.assign(file, facts);
    const project = this.#projects.get(file.name.project);
    if (project) project.view = undefined;
  }

  files(): Iterable<ListedFile> {
    return this.#files.values();
  }

  file(id: string): ListedFile | undefined {
    return this.#files.get(id);
  }

  object(id: string): ObjectVersion | undefined {
    return this.#files.get(id)?.object ?? this.#signatures.get(id);
  }

  project(name: string): ProjectView | undefined {
    const project = this.#projects.get(name);
    return project && (project.view ??= viewOf(name, this.#nextSerial(), project.files));
  }

  rows(): ProjectRow[] {
    let serial: number | undefined;
    return Array.from(this.#projects, ([name, project]) => {
      project.view ??= viewOf(name, (serial ??= this.#nextSerial()), project.files);
      return project.view.row;
    });
  }

  /** With no database to count in, the clock is what keeps serials rising across restarts. */
  #nextSerial(): number {
    return (this.#serial = Math.max(this.#serial + 1, Date.now()));
  }
}

function viewOf(name: string, serial: number, files: ListedFile[]): ProjectView {
  const own = files.filter((file) => !file.unrelated);
  const readable = own.filter((file) => file.failure !== "refused");
  // With every file left out, a refusal would look like absence.
  const shown = readable.length > 0 ? readable : own;
  const unread = readable.filter((file) => !file.digests);
  return { ...takeSnapshot(name, serial, shown), unread };
}

function fingerprint(files: Distribution[]): string {
  return files.map(({ object, signature }) => `${object.id} ${signature?.id}`).join();
}
