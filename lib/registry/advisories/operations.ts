import type { Vulnerability } from "../../schemas/vulnerability.js";
import { requireOperator, requireTokenScope } from "../access.js";
import type { Caller } from "../caller.js";
import type { Core } from "../core.js";
import {
  type AdvisoryImport,
  type AdvisoryImportOptions,
  importAdvisories,
  type OsvInput,
} from "./import.js";
import { readProject } from "../catalog.js";
import { vulnerabilitiesOf } from "./lookup.js";

/** Events about advisories. They move no serial. */
export interface AdvisoryEvents {
  /** A large import is several events. Only new and changed advisories are named. */
  advisoriesImported: { ids: string[] };
}

/** Known vulnerabilities, from records in the OSV format. */
export interface AdvisoryOperations {
  /**
   * Takes OSV records, or the path of a JSON file, a zip or a folder of them. A record replaces
   * the earlier one with its id. If one is broken, none is stored. For operators.
   */
  import(records: OsvInput, options?: AdvisoryImportOptions): Promise<AdvisoryImport>;
  /** What is known against one version of a project, withdrawn reports included. */
  list(project: string, version: string): Promise<Vulnerability[]>;
}

/** Binds the advisory operations to a caller. */
export function advisoryOperations(core: Core, caller: Caller): AdvisoryOperations {
  return {
    async import(records, options) {
      requireOperator(caller, "import advisories");
      requireTokenScope(caller);
      return importAdvisories(core, caller, records, options);
    },
    async list(project, version) {
      await core.freshness.refresh();
      const { row } = await readProject(core, caller, project, { hurry: true });
      return structuredClone(await vulnerabilitiesOf(core, row.name, version));
    },
  };
}
