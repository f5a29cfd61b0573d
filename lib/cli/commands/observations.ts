import type { Command } from "commander";
import type { ObservationFilter } from "../../schemas/observation-review.js";
import { actorFlag, jsonFlag, oneOf } from "../flags.js";
import { formatTime, note, printList } from "../output.js";
import { asOperator, withRegistry } from "../with-registry.js";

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
  { json, ...filter }: ObservationFilter & { json?: boolean },
  command: Command,
): Promise<void> {
  const found = await withRegistry(command, ({ observations }) => observations.list(filter));
  printList(
    found,
    { json },
    {
      ID: ({ id }) => id,
      PROJECT: ({ project }) => project,
      KIND: ({ kind }) => kind,
      REPORTER: ({ reporter }) => reporter,
      CREATED: ({ createdAt }) => formatTime(createdAt),
      RESOLVED: ({ resolvedAt }) => formatTime(resolvedAt),
      SUMMARY: ({ summary }) => summary,
    },
  );
}
