import type { Command } from "commander";
import type { Operations } from "../../registry/index.js";
import type { ObservationFilter } from "../../schemas/observation.js";
import { actorFlag, jsonFlag, oneOf } from "../flags.js";
import { formatTime, note, print, printJson, printList } from "../output.js";
import { asOperator, withIndex, withRegistry } from "../with-registry.js";

/** Adds `observations list`, which is also plain `observations`, and `observations resolve`. */
export function addObservationCommands(program: Command): void {
  const observations = program
    .command("observations")
    .description("list and resolve users' reports about projects");
  observations
    .command("list", { isDefault: true })
    .description("list observations, oldest first")
    .option("--project <name>", "only those about this project")
    .option(
      "--status <status>",
      "open (default), resolved or all",
      oneOf("open", "resolved", "all"),
    )
    .option("--index <name>", "only those made in this index; main shows those of all")
    .addOption(jsonFlag())
    .action(listObservations);
  observations
    .command("resolve <id>")
    .description("close an observation")
    .option("--note <text>", "what was found or done")
    .addOption(actorFlag())
    .action(async (id: string, flags: { note?: string }, command: Command) => {
      await asOperator(command, (index) => index.observations.resolve(id, flags.note));
      note(`Resolved the observation ${id}.`);
    });
}

async function listObservations(
  { json, index: _index, ...filter }: ObservationFilter & { json?: boolean; index?: string },
  command: Command,
): Promise<void> {
  const found = await withIndex(command, ({ observations }) => observations.list(filter));
  printList(
    found,
    { json },
    {
      ID: ({ id }) => id,
      PROJECT: ({ project, index }) => (index ? `${index}/${project}` : project),
      KIND: ({ kind }) => kind,
      REPORTER: ({ reporter }) => reporter,
      CREATED: ({ createdAt }) => formatTime(createdAt),
      RESOLVED: ({ resolvedAt }) => formatTime(resolvedAt),
      SUMMARY: ({ summary }) => summary,
    },
  );
}

/** Adds `advisories import`, `advisories sync` and `advisories status`. */
export function addAdvisoryCommands(program: Command): void {
  const advisories = program
    .command("advisories")
    .description("import or sync known vulnerabilities and malware");
  advisories
    .command("import")
    .description("import OSV records; if one is broken, none is stored")
    .argument("<path>", "a JSON file, a folder or a zip")
    .option("--skip-invalid", "warn of broken records, and store the others")
    .addOption(actorFlag())
    .addOption(jsonFlag())
    .action(async (path: string, flags: { skipInvalid?: boolean }, command: Command) => {
      const { skipInvalid } = flags;
      await store(command, (index) => index.advisories.import(path, { skipInvalid }));
    });
  advisories
    .command("sync")
    .description("catch up with the OSV folder that the config file's advisories.url names")
    .option("--force", "read the dump, and withdraw the records that have left, however many")
    .addOption(actorFlag())
    .addOption(jsonFlag())
    .action(async ({ force }: { force?: boolean }, command: Command) => {
      await store(command, (index) => index.advisories.sync({ force }));
    });
  advisories
    .command("status")
    .description("show when a sync last succeeded")
    .addOption(jsonFlag())
    .action(showStatus);
}

async function store(
  command: Command,
  work: (index: Operations) => Promise<{ warnings: string[] }>,
): Promise<void> {
  const report = await asOperator(command, work, { create: true });
  const { warnings, ...counts } = report;
  for (const warning of warnings) note(`warning: ${warning}`);
  if (command.opts<{ json?: boolean }>().json) return printJson(report);
  print(
    Object.entries(counts)
      .map(([outcome, count]) => `${String(count)} ${outcome}`)
      .join(", "),
  );
}

async function showStatus({ json }: { json?: boolean }, command: Command): Promise<void> {
  const status = await withRegistry(command, ({ advisories }) => advisories.status());
  if (json) return printJson(status);
  print(`Folder: ${status.url ?? "none; set advisories.url"}`);
  print(`Last success: ${formatTime(status.lastSuccessAt) ?? "never"}`);
  if (status.error) print(`Failed at ${formatTime(status.lastAttemptAt)}: ${status.error}`);
}
