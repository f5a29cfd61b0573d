import type { Command } from "commander";
import { UsageError } from "../failure.js";
import { indexFlag, jsonFlag, listingFlag, upstreamFlag } from "../flags.js";

interface Flags {
  lock?: string[];
  json?: boolean;
}

const FORMATS = "uv.lock, poetry.lock, pylock.toml or pinned requirements";

/** Adds `prefetch` and `export`. */
export function addOfflineCommands(program: Command): void {
  const prefetching = program
    .command("prefetch")
    .description("cache every file that some lock files name, for when the upstream is down")
    .argument("<file...>", FORMATS)
    .action(async (files: string[], flags: Flags, command: Command) => {
      const { prefetch } = await import("../offline/run.js");
      (await prefetch(files, command)).finish("Prefetched", flags);
    });
  const exporting = program
    .command("export")
    .description("write a static index, for file://, any web server or import")
    .argument("<dir>", "a new or empty folder, or an earlier export")
    .option("--lock <file...>", `what these name, in place of the index's projects: ${FORMATS}`)
    .action(async (folder: string, flags: Flags, command: Command) => {
      // An unset shell variable must not come to mean this folder.
      if (folder === "") throw new UsageError("The folder's name is empty.");
      const { exportTo } = await import("../offline/run.js");
      (await exportTo(folder, flags.lock, command)).finish("Exported", flags);
    });
  for (const command of [prefetching, exporting]) {
    for (const flag of [indexFlag, upstreamFlag, listingFlag, jsonFlag]) command.addOption(flag());
  }
}
