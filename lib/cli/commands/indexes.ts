import type { Command } from "commander";
import { actorFlag, indexFlag, jsonFlag, listingFlag, upstreamFlag } from "../flags.js";
import { counted, note, print, printJson, printTable } from "../output.js";
import { asOperator, withRegistry } from "../with-registry.js";

interface PromoteFlags {
  from: string;
  to: string;
  user?: string;
  json?: boolean;
}

/** Adds `promote`, `explain` and `forget`. */
export function addIndexCommands(program: Command): void {
  program
    .command("promote <project> <version>")
    .description("copy a release to another index, where all its files appear at once")
    .requiredOption("--from <index>", "the index that has it")
    .requiredOption("--to <index>", "the index that is to get it")
    .option("--user <name>", "who the audit log says did it, and who will own a new project")
    .addOption(jsonFlag())
    .action(promote);
  program
    .command("explain <project>")
    .description("say which index or upstream serves a name, why, and what is held back")
    .addOption(indexFlag())
    .addOption(upstreamFlag())
    .addOption(listingFlag())
    .addOption(jsonFlag())
    .action(explain);
  program
    .command("forget <project>")
    .description("make a name public again, once it is deleted from every index")
    .addOption(listingFlag())
    .addOption(actorFlag())
    .action(async (project: string, _flags, command: Command) => {
      await asOperator(command, (index) => index.forget(project), { sources: true });
      note(`${project} may now be asked upstream. The names of its files stay used.`);
    });
}

async function promote(
  name: string,
  wanted: string,
  flags: PromoteFlags,
  command: Command,
): Promise<void> {
  const { user: username, to } = flags;
  const promotion = await withRegistry(command, (registry) => {
    const index = registry.index(flags.from);
    return (username ? index.as({ username, operator: true }) : index).promote(name, wanted, {
      to,
    });
  });
  const { project, version, from, files } = promotion;
  if (flags.json) printJson(promotion);
  else if (files.length === 0) note(`${to} already has every file of ${project} ${version}.`);
  else
    note(`Promoted ${project} ${version} from ${from} to ${to}: ${counted(files.length, "file")}.`);
}

async function explain(name: string, flags: { json?: boolean }, command: Command): Promise<void> {
  const explanation = await asOperator(command, (index) => index.explain(name), { sources: true });
  if (flags.json) return printJson(explanation);
  printTable(explanation.places, {
    INDEX: ({ index }) => index,
    UPSTREAM: ({ upstream }) => upstream,
    SERVES: ({ serves }) => (serves ? "yes" : "no"),
    WHY: ({ reason }) => reason,
  });
  if (explanation.held.length > 0) print("");
  printTable(explanation.held, {
    "HELD BACK": ({ version }) => version,
    FILES: ({ files }) => files.length,
    WHY: ({ reason }) => reason,
  });
}
