import type { Command } from "commander";
import { parseVersion } from "../../python/version.js";
import { UsageError } from "../failure.js";
import { actorFlag, indexFlag } from "../flags.js";
import { note } from "../output.js";
import { asOperator } from "../with-registry.js";

/** Adds `yank`, `unyank` and `delete`. */
export function addReleaseCommands(program: Command): void {
  program
    .command("yank <project> <version>")
    .description("yank a release: installers skip it unless it is pinned")
    .option("--reason <text>", "what installers show to those who pin it")
    .addOption(indexFlag())
    .addOption(actorFlag())
    .action(
      async (project: string, version: string, flags: { reason?: string }, command: Command) => {
        await asOperator(command, (index) => index.yank(project, version, flags.reason));
        note(`Yanked ${project} ${version}.`);
      },
    );
  program
    .command("unyank <project> <version>")
    .description("undo a yank")
    .addOption(indexFlag())
    .addOption(actorFlag())
    .action(async (project: string, version: string, _flags, command: Command) => {
      await asOperator(command, (index) => index.unyank(project, version));
      note(`Unyanked ${project} ${version}.`);
    });
  program
    .command("delete <project> [version-or-file]")
    .description("delete a file, release or project for good; its file names stay taken")
    .option("--all", "delete the whole project")
    .addOption(indexFlag())
    .addOption(actorFlag())
    .action(remove);
}

async function remove(
  project: string,
  target: string | undefined,
  { all = false }: { all?: boolean },
  command: Command,
): Promise<void> {
  if (all === (target !== undefined)) {
    throw new UsageError(
      "Give a version, a file name, or --all for the whole project: one of them.",
    );
  }
  await asOperator(command, (index) => {
    if (target === undefined) return index.deleteProject(project);
    if (parseVersion(target) === undefined) return index.deleteFile(project, target);
    return index.deleteRelease(project, target);
  });
  note(`Deleted ${target ?? "all"} of ${project}.`);
}
