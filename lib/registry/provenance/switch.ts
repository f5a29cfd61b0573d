import { Type } from "@sinclair/typebox";
import type { StoredRecord } from "../../storage/index.js";
import { requireOperator, requireTokenScope } from "../access.js";
import type { Caller } from "../caller.js";
import type { Core } from "../core.js";
import { RegistryError } from "../errors.js";
import { inputCheck } from "../input.js";
import { newRecord, transact } from "../transaction.js";

const SETTING = { kind: "setting", id: "provenance" } as const;

const checkSetting = inputCheck("setting", Type.Object({ enabled: Type.Boolean() }));

/** Whether the integrity API is switched on. Refresh the cache first. */
export function isProvenanceEnabled({ adapter, cache, freshness }: Core): Promise<boolean> {
  return cache.get({
    key: "setting provenance",
    stamp: freshness.generation("settings"),
    load: async () => isOn(await adapter?.getRecord(SETTING)),
    sizeOf: () => 0,
  });
}

/** Refuses to give out provenance while the integrity API is switched off. */
export async function requireProvenanceEnabled(core: Core): Promise<void> {
  if (await isProvenanceEnabled(core)) return;
  const message = "Access to provenance is temporarily disabled by the operators. Try again later.";
  throw new RegistryError("forbidden", message);
}

/** Switches the integrity API on or off, for every process. */
export async function switchProvenance(
  core: Core,
  caller: Caller,
  enabled: boolean,
): Promise<void> {
  requireOperator(caller, "switch the integrity API");
  requireTokenScope(caller);
  const setting = checkSetting({ enabled });
  await transact(core, caller, "setting provenance", async (adapter) => {
    const current = await adapter.getRecord(SETTING);
    if (isOn(current) === enabled) return { result: undefined };
    return {
      result: undefined,
      change: {
        expect: [{ ...SETTING, revision: current?.revision ?? null }],
        putRecords: [newRecord(SETTING.kind, SETTING.id, setting)],
      },
      events: [{ action: "provenanceSwitched", project: null, details: setting }],
    };
  });
}

function isOn(record: StoredRecord | undefined): boolean {
  return (record?.value as { enabled: boolean } | undefined)?.enabled ?? true;
}
