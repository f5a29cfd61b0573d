import type { Vulnerability } from "../../../schemas/project-document.js";
import type { Caller } from "../../access/caller.js";
import { requireOperator, requireTokenScope } from "../../access/permissions.js";
import { Catalog } from "../../catalog/catalog.js";
import type { Index } from "../../kernel/deployment.js";
import type { Feature } from "../../kernel/feature.js";
import type { AdvisoryImport, AdvisoryImportOptions, OsvInput } from "./import.js";
import { importAdvisories } from "./import.js";
import { vulnerabilitiesOf } from "./matching.js";
import { ADVISORY, ADVISORY_INDEX, advisoryEvents } from "./store.js";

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

/** Advisories. They belong to the deployment. */
export const advisories = {
  events: advisoryEvents,
  recordKinds: [ADVISORY, ADVISORY_INDEX],
  operations: (index: Index, caller: Caller): { readonly advisories: AdvisoryOperations } => ({
    advisories: {
      async import(records, options) {
        requireOperator(caller, "import advisories");
        requireTokenScope(caller);
        return importAdvisories(index.deployment, caller, records, options);
      },
      async list(project, version) {
        const catalog = await Catalog.open(index, caller);
        const view = await catalog.project(project, { hurry: true });
        return structuredClone(await vulnerabilitiesOf(catalog, view, version));
      },
    },
  }),
} satisfies Feature;
