import type { Command } from "commander";
import { once } from "node:events";
import type { Operations, RegistryEvent } from "../../registry/index.js";
import type { JournalRequest } from "../../schemas/manage.js";
import { jsonFlag, wholeNumber } from "../flags.js";
import { formatTime, print } from "../output.js";
import { withIndex } from "../with-registry.js";

const PAGE_SIZE = 1000;

/** Adds `log`. */
export function addLogCommand(program: Command): void {
  program
    .command("log")
    .description("show the audit log, oldest first: position, time, who, what, project, details")
    .option("--project <name>", "only this project's entries")
    .option("--after <position>", "only entries after this position", wholeNumber(0))
    .option("--limit <count>", "at most this many entries", wholeNumber(1))
    .option("--index <name>", "only this index's entries; main shows those of all")
    .addOption(jsonFlag())
    .action(({ json, ...request }: JournalRequest & { json?: boolean }, command: Command) =>
      withIndex(command, (index) => (json ? printAsJson : printAsLines)(entriesOf(index, request))),
    );
}

/** Reads a page at a time, no faster than it is taken, and stops once nobody is reading. */
async function* entriesOf(
  index: Operations,
  { project, after, limit: wanted = Infinity }: JournalRequest,
): AsyncGenerator<RegistryEvent> {
  const { stdout } = process;
  let isRead = true;
  stdout.once("error", () => (isRead = false));
  while (wanted > 0 && isRead) {
    const page = await index.readJournal({ project, after, limit: Math.min(wanted, PAGE_SIZE) });
    yield* page;
    if (page.length < PAGE_SIZE) return;
    after = page.at(-1)?.position;
    wanted -= page.length;
    if (isRead && stdout.writableNeedDrain) await once(stdout, "drain").catch(() => undefined);
  }
}

async function printAsLines(entries: AsyncIterable<RegistryEvent>): Promise<void> {
  for await (const { position, at, actor, action, project, index, details } of entries) {
    const subject = index === undefined ? project : `${index}/${project}`;
    const fields = [position, formatTime(at), actor ?? "-", action, subject ?? "-"];
    print([...fields, JSON.stringify(details)].join("  "));
  }
}

async function printAsJson(entries: AsyncIterable<RegistryEvent>): Promise<void> {
  let held: string | undefined;
  for await (const entry of entries) {
    print(held === undefined ? "[" : `  ${held},`);
    held = JSON.stringify(entry);
  }
  if (held !== undefined) print(`  ${held}`);
  print(held === undefined ? "[]" : "]");
}
