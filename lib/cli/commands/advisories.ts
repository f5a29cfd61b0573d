import type { Command } from "commander";
import { actorFlag, jsonFlag } from "../flags.js";
import { note, print, printJson } from "../output.js";
import { asOperator } from "../with-registry.js";

/** Adds `advisories import`. */
export function addAdvisoryCommands(program: Command): void {
  program
    .command("advisories")
    .description("import known vulnerabilities")
    .command("import")
    .description("import OSV records; if one is broken, none is stored")
    .argument("<path>", "a JSON file, a folder or a zip")
    .option("--skip-invalid", "warn of broken records, and store the others")
    .addOption(actorFlag())
    .addOption(jsonFlag())
    .action(importAdvisories);
}

async function importAdvisories(
  path: string,
  { skipInvalid, json }: { skipInvalid?: boolean; json?: boolean },
  command: Command,
): Promise<void> {
  const report = await asOperator(
    command,
    ({ advisories }) => advisories.import(path, { skipInvalid }),
    { create: true },
  );
  const { added, updated, unchanged, ignored, warnings } = report;
  for (const warning of warnings) note(`warning: ${warning}`);
  if (json) printJson(report);
  else print(`${added} added, ${updated} updated, ${unchanged} unchanged, ${ignored} ignored`);
}
