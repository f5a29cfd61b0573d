import { type JournalRequest, journalRequestSchema } from "../../schemas/manage.js";
import type { Adapter, JournalEntry, JournalQuery } from "../../storage/index.js";
import { type Caller, isOperator } from "../access/caller.js";
import { isAllowed, requireCredentials, requireOperator } from "../access/permissions.js";
import { projectKey } from "../catalog/lookup.js";
import { adapterOf, type Index, shownEntry } from "../kernel/deployment.js";
import { inputCheck, RegistryError } from "../kernel/errors.js";
import type { ShownEntry } from "../kernel/events.js";
import { MAIN } from "../kernel/index-storage.js";
import { othersPendingEntries } from "./pending-entries.js";
import { ROW_ONLY } from "../kernel/releases.js";
import { readStored } from "./change-project.js";

const DEFAULT_LIMIT = 100;
/** Storage cannot select one index's entries, so the others' are read past. */
const SCAN_PAGE = 1000;

const checkRequest = inputCheck("journal request", journalRequestSchema);

/**
 * Reads the journal. An operator gets all of it from `main`, and from another index that one's part.
 * A project's managers get its entries.
 */
export async function readJournal(
  index: Index,
  caller: Caller,
  request: JournalRequest = {},
): Promise<ShownEntry[]> {
  requireCredentials(caller);
  const { after = 0, limit = DEFAULT_LIMIT, project: name } = checkRequest(request);
  const project = name === undefined ? undefined : projectKey(name);
  const adapter = adapterOf(index);
  const entries: ShownEntry[] = [];
  if (project === undefined || isOperator(caller)) {
    requireOperator(caller, "read the whole journal; name a project that you own");
    const pageSize = index.name === MAIN || project ? limit : SCAN_PAGE;
    for await (const stored of entriesFrom(adapter, { after, limit: pageSize, project })) {
      const entry = shownEntry(index.deployment, stored);
      const isWanted = index.name === MAIN || entry.index === index.name;
      if (isWanted && entries.push(entry) === limit) break;
    }
    return entries;
  }

  const row = await readStored(index, caller, project, ROW_ONLY);
  if (!(await isAllowed(index, caller, "manage", row))) {
    throw new RegistryError("forbidden", `Only those who manage ${project} may read its journal.`);
  }
  const { declared } = index.deployment.events;
  const bornAfter = row.bornAfter ?? 0;
  const hidden = await othersPendingEntries(
    entriesFrom(adapter, { after: bornAfter, limit: DEFAULT_LIMIT, project }),
    caller.actor,
  );
  const query = { after: Math.max(after, bornAfter), limit, project };
  for await (const entry of entriesFrom(adapter, query)) {
    if (declared[entry.action]?.shown === false || hidden.has(entry.position)) continue;
    entries.push(shownEntry(index.deployment, entry));
    // If the project was deleted since its row was read, what follows is somebody else's.
    if (entries.length === limit || endsProject(entry)) break;
  }
  return entries;
}

async function* entriesFrom(adapter: Adapter, query: JournalQuery): AsyncGenerator<JournalEntry> {
  for (let { after } = query; ;) {
    const page = await adapter.readJournal({ ...query, after });
    yield* page;
    if (page.length < query.limit) return;
    after = page.at(-1)?.position ?? after;
  }
}

function endsProject({ action, details }: JournalEntry): boolean {
  return action === "deleted" && "version" in details && details.version === null;
}
