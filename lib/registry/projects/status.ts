import { statusRequestSchema } from "../../schemas/manage.js";
import type { ProjectStatus } from "../../storage/index.js";
import { requireOperator } from "../access.js";
import type { Caller } from "../caller.js";
import type { Core } from "../core.js";
import { inputCheck } from "../input.js";
import { isQuarantined } from "../project-view.js";
import { changeProject, ROW_ONLY } from "./change-project.js";

const checkRequest = inputCheck("status", statusRequestSchema);

/** Sets a project's PEP 792 status. Only an operator begins or ends a quarantine. */
export async function setStatus(
  core: Core,
  caller: Caller,
  name: string,
  status: ProjectStatus,
  reason?: string,
): Promise<void> {
  checkRequest({ status, reason });
  const statusReason = reason?.trim() || undefined;
  await changeProject(
    core,
    caller,
    name,
    (project) => {
      if (status === "quarantined" || isQuarantined(project)) {
        requireOperator(caller, "begin or end a quarantine");
      }
      const isSame =
        (project.status ?? "active") === status && project.statusReason === statusReason;
      if (isSame) return undefined;
      const details = { status, reason: statusReason ?? null };
      return {
        row: { status, statusReason },
        events: [{ action: "statusChanged", project: project.name, details }],
      };
    },
    ROW_ONLY,
  );
}
