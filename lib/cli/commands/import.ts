import type { Command } from "commander";
import { FAILED } from "../failure.js";
import { indexFlag, listingFlag, upstreamFlag } from "../flags.js";
import { print } from "../output.js";
import { settingsOf, withIndex } from "../with-registry.js";

interface ImportFlags {
  user: string;
  operator?: boolean;
  fileTimes?: boolean;
}

/** Adds `import`. */
export function addImportCommand(program: Command): void {
  program
    .command("import")
    .description("publish every wheel and sdist in a folder tree; safe to run again")
    .argument("<dir>", "a folder, or one file")
    .requiredOption("--user <name>", "who publishes them, and owns the new projects")
    .option("--operator", "also publish to others' projects, and under listed or upstream names")
    .option("--file-times", "take each file's modification time as its upload time")
    .addOption(indexFlag())
    .addOption(listingFlag())
    .addOption(upstreamFlag())
    .action(importFolder);
}

async function importFolder(folder: string, flags: ImportFlags, command: Command): Promise<void> {
  const { findFiles } = await import("../import/find-files.js");
  const { publishFiles } = await import("../import/publish-files.js");
  const found = await findFiles(folder, { dataFolder: (await settingsOf(command)).data });
  const principal = { username: flags.user, operator: flags.operator };
  const { imported, unchanged, refused } = await withIndex(
    command,
    (index) => publishFiles(index.as(principal), found.distributions, flags),
    { create: true, sources: !flags.operator },
  );
  const failed = refused + found.unreadable;
  print(
    `${imported} imported, ${unchanged} already there, ${failed} refused, ${found.skipped} skipped`,
  );
  if (failed > 0) process.exitCode = FAILED;
}
