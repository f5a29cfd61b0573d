import { createHash } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import { type Adapter, eachRecord, type Project, type StoredRecord } from "../../storage/index.js";
import { RegistryError } from "../errors.js";
import { RECORD_KINDS, type RecordKind } from "../record-kinds.js";
import { type BlobCopies, LostBlobError } from "./blob-copies.js";
import { FILE_MODE, readLines, writeLines } from "./files.js";
import { projectReferences, recordReferences } from "./references.js";

/** These have ids that start `<project>/`, and change with a journal entry that names it. */
const PROJECT_KINDS: readonly RecordKind[] = ["deleted-file", "publisher"];
/** These change with no journal entry, so any moment's copy will do. */
const BOOKKEEPING_KINDS: readonly RecordKind[] = ["oidc-use", "token-use", "upstream"];
const SHARED_KINDS = RECORD_KINDS.filter(
  (kind) => !PROJECT_KINDS.includes(kind) && !BOOKKEEPING_KINDS.includes(kind),
);

const MOST_READS = 200;

/** All that is stored under one name. A publisher can come before its project. */
interface Holdings {
  readonly project?: Project;
  readonly records: readonly StoredRecord[];
}

/** What one read of a project found. */
export interface ProjectCopy {
  readonly serial: number;
  /** Its records are known to be from the same moment as its rows. */
  readonly settled: boolean;
}

/** The latest copy of each project and of the records, kept on disk until they fit together. */
export class Draft {
  /** By project name, a hash of the revisions of its records as last copied. */
  readonly #prints = new Map<string, string>();
  #sharedPrint?: string;

  constructor(
    private readonly storage: Adapter,
    private readonly folder: string,
    private readonly blobs: BlobCopies,
  ) {}

  /** Every name that has a project or records. */
  async names(): Promise<Set<string>> {
    const names = new Set((await this.storage.listProjects()).map(({ name }) => name));
    for await (const { id } of this.#read(PROJECT_KINDS)) names.add(id.slice(0, id.indexOf("/")));
    return names;
  }

  /** Copies a project with its records and blobs, as it is now: at `position` or later. */
  async copyProject(name: string, position: number): Promise<ProjectCopy> {
    for (let read = 1; read <= MOST_READS; read += 1) {
      const project = await this.storage.getProject(name);
      const records: StoredRecord[] = [];
      for await (const record of this.#read(PROJECT_KINDS, `${name}/`)) records.push(record);
      const serial = project?.serial ?? 0;
      const print = sha256(JSON.stringify(records.map(identify)));
      const since = { project: name, after: Math.max(serial, position), limit: 1 };
      const settled =
        print === this.#prints.get(name) || (await this.storage.readJournal(since)).length === 0;

      const references = project ? projectReferences(project) : [];
      if (!(await this.blobs.add(references.concat(records.flatMap(recordReferences))))) continue;
      const holdings: Holdings = { project, records };
      await writeFile(this.#projectFile(name), JSON.stringify(holdings), { mode: FILE_MODE });
      this.#prints.set(name, print);
      return { serial, settled };
    }
    throw new RegistryError(
      "conflict",
      `No backup was made: the files of ${name} are deleted faster than they can be copied.`,
    );
  }

  /** Copies the records that belong to no project, and tells whether they are as last copied. */
  async copySharedRecords(): Promise<boolean> {
    const previous = this.#sharedPrint;
    const copy = this.#withBlobs(this.#read(SHARED_KINDS));
    this.#sharedPrint = (await writeLines(this.#sharedFile, copy)).sha256;
    return this.#sharedPrint === previous;
  }

  async *projects(): AsyncGenerator<Project> {
    for await (const { project } of this.#holdings()) if (project) yield project;
  }

  /** The records as copied, and then the bookkeeping as it is now. */
  async *records(): AsyncGenerator<StoredRecord> {
    for await (const { records } of this.#holdings()) yield* records;
    yield* readLines<StoredRecord>(this.#sharedFile);
    yield* this.#withBlobs(this.#read(BOOKKEEPING_KINDS));
  }

  async *#read(kinds: readonly RecordKind[], prefix?: string): AsyncGenerator<StoredRecord> {
    for (const kind of kinds) yield* eachRecord(this.storage, kind, prefix);
  }

  /** Leaves out a record whose blob went meanwhile, and a cached copy whose blob is lost. */
  async *#withBlobs(records: AsyncIterable<StoredRecord>): AsyncGenerator<StoredRecord> {
    for await (const record of records) {
      const references = recordReferences(record);
      try {
        if (references.length === 0 || (await this.blobs.add(references))) yield record;
      } catch (error) {
        if (!(error instanceof LostBlobError && record.kind === "upstream")) throw error;
      }
    }
  }

  async *#holdings(): AsyncGenerator<Holdings> {
    for (const name of [...this.#prints.keys()].sort()) {
      yield JSON.parse(await readFile(this.#projectFile(name), "utf8")) as Holdings;
    }
  }

  get #sharedFile(): string {
    return path.join(this.folder, "shared");
  }

  /** A name can be too long for a file's. */
  #projectFile(name: string): string {
    return path.join(this.folder, sha256(name));
  }
}

function identify({ kind, id, revision }: StoredRecord): string[] {
  return [kind, id, revision];
}

function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
