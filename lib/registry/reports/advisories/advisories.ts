import * as Type from "@sinclair/typebox";
import type { Static, TObject } from "@sinclair/typebox";
import {
  advisoryOptionsSchema,
  type AdvisoryStatus,
  type AdvisorySync,
  type AdvisorySyncRequest,
  advisorySyncRequestSchema,
  OSV_FOLDER,
} from "../../../schemas/advisory-sync.js";
import type { Vulnerability } from "../../../schemas/project-document.js";
import type { Caller } from "../../access/caller.js";
import { requireOperator, requireTokenScope } from "../../access/permissions.js";
import { Catalog } from "../../catalog/catalog.js";
import type { Deployment, Index } from "../../kernel/deployment.js";
import { inputCheck, RegistryError } from "../../kernel/errors.js";
import type { Feature } from "../../kernel/feature.js";
import type { Scheduler } from "../../kernel/jobs.js";
import type { AdvisoryImport, AdvisoryImportOptions, OsvInput } from "./import.js";
import { vulnerabilitiesOf } from "./matching.js";
import { ADVISORY, ADVISORY_INDEX, advisoryEvents } from "./store.js";
import { SYNCED } from "./sync/marks.js";
import { readState, Sync, SYNC_STATE } from "./sync/sync.js";

/** Known vulnerabilities, from records in the OSV format. */
export interface AdvisoryOperations {
  /**
   * Takes OSV records, or the path of a JSON file, a zip or a folder of them. A record replaces
   * the earlier one with its id. If one is broken, none is stored. For operators.
   */
  import(records: OsvInput, options?: AdvisoryImportOptions): Promise<AdvisoryImport>;
  /** What is known against one version of a project, withdrawn reports included. */
  list(project: string, version: string): Promise<Vulnerability[]>;
  /** Catches up with the folder at `advisories.url` now. For operators. */
  sync(request?: AdvisorySyncRequest): Promise<AdvisorySync>;
  /** When a sync last succeeded, in any process, and why the last one failed. For operators. */
  status(): Promise<AdvisoryStatus>;
}

/** The sync, where `advisories` is set. */
export interface Following {
  readonly sync: Sync | undefined;
  close(): Promise<void>;
}

const options = { advisories: Type.Optional(advisoryOptionsSchema) };
const checkSync = inputCheck("sync request", advisorySyncRequestSchema);

/** Advisories. They belong to the deployment. */
export const advisories = {
  options,
  events: advisoryEvents,
  recordKinds: [ADVISORY, ADVISORY_INDEX, SYNCED, SYNC_STATE],
  start(
    deployment: Deployment,
    given: Static<TObject<typeof options>>,
    { jobs }: { jobs: Scheduler },
  ): Following {
    const sync = given.advisories && new Sync(deployment, given.advisories, jobs);
    return { sync, close: async () => sync?.close() };
  },
  operations: (
    index: Index,
    caller: Caller,
    { sync }: Following,
  ): { readonly advisories: AdvisoryOperations } => ({
    advisories: {
      async import(records, given) {
        requireOperator(caller, "import advisories");
        requireTokenScope(caller);
        const { importAdvisories } = await import("./sync/lazy.js");
        return importAdvisories(index.deployment, caller, records, given);
      },
      async list(project, version) {
        const catalog = await Catalog.open(index, caller);
        const view = await catalog.project(project, { hurry: true });
        return structuredClone(await vulnerabilitiesOf(catalog, view, version));
      },
      async sync(request = {}) {
        requireOperator(caller, "sync advisories");
        requireTokenScope(caller);
        const { force = false } = checkSync(request);
        if (sync) return sync.run(caller, force);
        const message = `There is no folder to sync with. Set advisories.url, as to ${OSV_FOLDER}`;
        throw new RegistryError("unsupported", message);
      },
      async status() {
        requireOperator(caller, "see how advisories are synced");
        const { lastDumpAt: _, ...status } = await readState(index.deployment, sync?.url);
        return status;
      },
    },
  }),
} satisfies Feature;
