import { type JournalRequest, journalRequestSchema } from "../schemas/manage.js";
import { isAllowed, requireCredentials, requireOperator } from "./access.js";
import { type Caller, isOperator } from "./caller.js";
import { projectKey } from "./catalog.js";
import { adapterOf, type Core } from "./core.js";
import { RegistryError } from "./errors.js";
import type { RegistryEvent } from "./events.js";
import { inputCheck } from "./input.js";
import { readStored, ROW_ONLY } from "./projects/change-project.js";

const DEFAULT_LIMIT = 100;

const checkRequest = inputCheck("journal request", journalRequestSchema);

/** Reads the journal: all of it for an operator, and one project's part for its managers. */
export async function readJournal(
  core: Core,
  caller: Caller,
  request: JournalRequest = {},
): Promise<RegistryEvent[]> {
  requireCredentials(caller);
  const { after = 0, limit = DEFAULT_LIMIT, project: name } = checkRequest(request);
  const project = name === undefined ? undefined : projectKey(name);
  const adapter = adapterOf(core);
  if (project === undefined || isOperator(caller)) {
    requireOperator(caller, "read the whole journal; name a project that you own");
    return [...(await adapter.readJournal({ after, limit, project }))] as RegistryEvent[];
  }

  const row = await readStored(core, caller, project, ROW_ONLY);
  if (!(await isAllowed(core, caller, "manage", row))) {
    throw new RegistryError("forbidden", `Only those who manage ${project} may read its journal.`);
  }
  const entries: RegistryEvent[] = [];
  for (let position = Math.max(after, row.bornAfter ?? 0); entries.length < limit;) {
    const page = (await adapter.readJournal({
      after: position,
      limit,
      project,
    })) as RegistryEvent[];
    // Who reported a project is for operators, not for the project's owners.
    entries.push(...page.filter(({ action }) => !action.startsWith("observation")));
    if (page.length < limit) break;
    position = page.at(-1)?.position ?? position;
  }
  return entries.slice(0, limit);
}
