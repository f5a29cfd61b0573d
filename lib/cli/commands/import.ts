import type { Command } from "commander";
import { fileURLToPath } from "node:url";
import type { Operations } from "../../registry/index.js";
import { FAILED, UsageError } from "../failure.js";
import { indexFlag, jsonFlag, list, listingFlag, upstreamFlag } from "../flags.js";
import type { UrlFlags } from "../import/copy-index.js";
import { print, printJson } from "../output.js";
import { settingsOf, withIndex } from "../with-registry.js";

interface ImportFlags extends UrlFlags {
  user: string;
  operator?: boolean;
  fileTimes?: boolean;
  json?: boolean;
}

type Counts = Record<"imported" | "unchanged" | "refused" | "skipped", number>;

const URL_FLAGS = ["project", "credentials-file", "allow-http", "skip-owners"];

const EXAMPLES = `
A password can stand in the URL, or in EXPRESS_PYPI_IMPORT_PASSWORD when the URL names a user.

Examples:
  express-pypi import ./wheels --user ada
  express-pypi import https://ada@old.example.com/simple/ --user ada --project "acme-*"`;

/** Adds `import`. */
export function addImportCommand(program: Command): void {
  program
    .command("import")
    .description("publish every wheel and sdist in a folder or another index; safe to run again")
    .argument("<source>", "a folder, one file, or the URL of a simple index")
    .requiredOption("--user <name>", "who publishes them, and owns the new projects")
    .option("--operator", "also publish to others' projects, and under listed or upstream names")
    .option("--file-times", "take each file's modification time as its upload time")
    .option("--project <patterns...>", "from a URL: only these; * stands for any characters", list)
    .option("--credentials-file <file>", "from a URL: holds its user's password, or a Bearer token")
    .option("--allow-http", "from a URL: permit plain http to other machines")
    .option("--skip-owners", "from a URL: give its owners no roles here")
    .addOption(indexFlag())
    .addOption(listingFlag())
    .addOption(upstreamFlag())
    .addOption(jsonFlag())
    .addHelpText("after", EXAMPLES)
    .action(runImport);
}

async function runImport(source: string, flags: ImportFlags, command: Command): Promise<void> {
  const place = /^file:\/\//i.test(source) ? fileURLToPath(source) : source;
  const isUrl = /^\w{2,}:\/\//.test(place);
  const work = await (isUrl ? fromUrl(place, flags) : fromFolder(place, flags, command));
  const principal = { username: flags.user, operator: flags.operator };
  const needs = { create: true, sources: !flags.operator };
  const result = await withIndex(command, (index) => work(index.as(principal)), needs);
  const { imported, unchanged, refused, skipped } = result;
  if (flags.json) printJson(result);
  else
    print(
      `${imported} imported, ${unchanged} already there, ${refused} refused, ${skipped} skipped`,
    );
  if (refused > 0) process.exitCode = FAILED;
}

type Work = (operations: Operations) => Promise<Counts>;

async function fromUrl(url: string, flags: ImportFlags): Promise<Work> {
  const { copyIndex } = await import("../import/copy-index.js");
  return (operations) => copyIndex(operations, url, flags);
}

async function fromFolder(folder: string, flags: ImportFlags, command: Command): Promise<Work> {
  const stray = command.options.find(
    (option) =>
      URL_FLAGS.includes(option.name()) &&
      command.getOptionValueSource(option.attributeName()) === "cli",
  );
  if (stray) throw new UsageError(`${stray.long} goes with a URL, not with a folder.`);
  const { findFiles } = await import("../import/find-files.js");
  const { publishFiles } = await import("../import/publish-files.js");
  const found = await findFiles(folder, { dataFolder: (await settingsOf(command)).data });
  return async (operations) => {
    const tally = await publishFiles(operations, found.distributions, flags);
    return { ...tally, refused: tally.refused + found.unreadable, skipped: found.skipped };
  };
}
