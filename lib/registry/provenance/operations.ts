import type { Provenance } from "../../schemas/provenance.js";
import { readBlob } from "../blobs.js";
import { type Caller, isOperator } from "../caller.js";
import { readProject } from "../catalog.js";
import type { Core } from "../core.js";
import { attachProvenance, fileNotFound } from "./attach.js";
import { isProvenanceEnabled, requireProvenanceEnabled, switchProvenance } from "./switch.js";

/** Events about provenance. */
export interface ProvenanceEvents {
  /** A file that was already published has been given provenance. It moves the project's serial. */
  provenanceAttached: { version: string; filename: string; verified: boolean };
  provenanceSwitched: { enabled: boolean };
}

/** What the integrity API serves. */
export interface ProvenanceOperations {
  /**
   * Gives a published file a PEP 740 provenance object, in place of any that it has. Every statement
   * must be about that file. With a trust root the signatures and signers are verified too, and
   * without one the object is recorded as unverified. For operators.
   */
  attach(project: string, filename: string, provenance: object): Promise<{ verified: boolean }>;
  /** A file's provenance, or `undefined` if it has none. */
  get(
    project: string,
    filename: string,
  ): Promise<{ provenance: Provenance; verified: boolean } | undefined>;
  /** Whether the integrity API is switched on. */
  isEnabled(): Promise<boolean>;
  /** Switches the integrity API, at once and in every process. Off, it answers 403. For operators. */
  setEnabled(enabled: boolean): Promise<void>;
}

/** Binds the provenance operations to a caller. */
export function provenanceOperations(core: Core, caller: Caller): ProvenanceOperations {
  return {
    attach: (project, filename, provenance) =>
      attachProvenance(core, caller, project, filename, provenance),
    async get(project, filename) {
      await core.freshness.refresh();
      const view = await readProject(core, caller, project, { hurry: true });
      const file = view.files.get(filename);
      if (file === undefined) throw fileNotFound(view.row.name, filename);
      if (!isOperator(caller)) await requireProvenanceEnabled(core);
      if (file.provenance === undefined) return undefined;
      const bytes = await readBlob(view, file.provenance.key);
      return {
        provenance: JSON.parse(bytes.toString()) as Provenance,
        verified: file.provenance.verified,
      };
    },
    async isEnabled() {
      await core.freshness.refresh();
      return isProvenanceEnabled(core);
    },
    setEnabled: (enabled) => switchProvenance(core, caller, enabled),
  };
}
