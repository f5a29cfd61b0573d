import type {
  Adapter,
  FileRow,
  JournalEntry,
  ProjectRow,
  ReleaseRow,
  StoredRecord,
} from "../../lib/storage/index.js";
import type { Row, Value } from "./drivers/driver.js";
import { parseColumn, type Schema } from "./schema.js";

type Reads = Pick<
  Adapter,
  "listProjects" | "getProject" | "getRecord" | "listRecords" | "readJournal" | "lastPosition"
>;

/** Runs one statement, which every database answers from one snapshot. */
type Select = (sql: string, values?: Value[]) => Promise<Row[]>;

/** No stored key has other characters, and some databases refuse even to compare with them. */
const POSSIBLE_KEY = /^[ -\x7f]*$/;
const LOWEST_CHARACTER = " ";
const ABOVE_ALL_CHARACTERS = "\x7f";

const PART = { project: 0, release: 1, file: 2 };

/** The reading methods of an adapter. Each is one statement, written out once. */
export function createReads({ tables }: Schema, run: Select): Reads {
  const { projects, releases, files, records, journal } = tables;
  const projectWhere = (condition: string): string => `
    select ${PART.project} as part, serial, data from ${projects.name} where name = ?
    union all select ${PART.release}, null, data from ${releases.name} where ${condition}
    union all select ${PART.file}, null, data from ${files.name} where ${condition}`;
  const journalWhere = (condition: string): string =>
    `select position, data from ${journal.name} where ${condition} order by position limit ?`;
  const recordsOfKind = `select id, revision, data from ${records.name} where kind = ?`;
  const sql = {
    projects: `select serial, data from ${projects.name}`,
    project: projectWhere("project = ?"),
    release: projectWhere("project = ? and version = ?"),
    record: `${recordsOfKind} and id = ?`,
    records: `${recordsOfKind} and id >= ? and id < ? order by id limit ?`,
    journal: journalWhere("position > ?"),
    projectJournal: journalWhere("project = ? and position > ?"),
    lastPosition: `select max(position) as position from ${journal.name}`,
  };

  const select: Select = async (statement, values = []) => {
    const canMatch = values.every((value) => typeof value !== "string" || POSSIBLE_KEY.test(value));
    return canMatch ? run(statement, values) : [];
  };

  return {
    listProjects: async () => (await select(sql.projects)).map(toProjectRow),

    async getProject(name, { release } = {}) {
      const key =
        release === undefined || POSSIBLE_KEY.test(release) ? release : ABOVE_ALL_CHARACTERS;
      const rows = await (key === undefined
        ? select(sql.project, [name, name, name])
        : select(sql.release, [name, name, key, name, key]));
      const part = (wanted: number): Row[] => rows.filter((row) => Number(row.part) === wanted);
      const [project] = part(PART.project);
      if (project === undefined) return undefined;
      return {
        ...toProjectRow(project),
        releases: part(PART.release).map((row) => parseColumn<ReleaseRow>(row.data)),
        files: part(PART.file).map((row) => parseColumn<FileRow>(row.data)),
      };
    },

    async getRecord({ kind, id }) {
      const [row] = await select(sql.record, [kind, id]);
      return row && toRecord(kind, row);
    },

    async listRecords({ kind, prefix = "", after, limit }) {
      // A range uses the index on every database, and has no wildcards to escape.
      const from = after === undefined || after < prefix ? prefix : after + LOWEST_CHARACTER;
      const rows = await select(sql.records, [kind, from, prefix + ABOVE_ALL_CHARACTERS, limit]);
      return rows.map((row) => toRecord(kind, row));
    },

    async readJournal({ after, limit, project }) {
      const rows = await (project === undefined
        ? run(sql.journal, [after, limit])
        : select(sql.projectJournal, [project, after, limit]));
      return rows.map(toJournalEntry);
    },

    async lastPosition() {
      const [row] = await run(sql.lastPosition);
      return Number(row?.position ?? 0);
    },
  };
}

function toProjectRow(row: Row): ProjectRow {
  return { ...parseColumn<ProjectRow>(row.data), serial: Number(row.serial) };
}

function toRecord(kind: string, row: Row): StoredRecord {
  return {
    kind,
    id: String(row.id),
    revision: parseColumn(row.revision),
    value: parseColumn(row.data),
  };
}

function toJournalEntry(row: Row): JournalEntry {
  return {
    position: Number(row.position),
    ...parseColumn<Omit<JournalEntry, "position">>(row.data),
  };
}
