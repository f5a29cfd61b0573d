import { type Command, InvalidArgumentError } from "commander";
import type { RuleInfo } from "../../schemas/rules.js";
import { actorFlag, duration, jsonFlag } from "../flags.js";
import { formatTime, note, print, printJson, printList } from "../output.js";
import { asOperator, withRegistry } from "../with-registry.js";

interface RuleFlags {
  reason: string;
  expires?: Date | string;
  json?: boolean;
}

const PURPOSES = {
  block: "refuse some versions of a project, private or public, in every index",
  allow: "let some versions through despite advisories and the minimum age",
};

/** Adds `block`, `allow`, `rules list`, which is also plain `rules`, and `rules remove`. */
export function addRuleCommands(program: Command): void {
  for (const action of ["block", "allow"] as const) {
    program
      .command(action)
      .description(PURPOSES[action])
      .argument("<requirement>", 'a name, or in quotes a name and versions: "demo>=1.2,<1.3"')
      .requiredOption("--reason <text>", "why; installers show the reason for a block")
      .option("--expires <when>", "a duration such as 7d, or 2030-01-31T12:00:00Z", expiry)
      .addOption(actorFlag())
      .addOption(jsonFlag())
      .action((requirement: string, flags: RuleFlags, command: Command) =>
        addRule(action, requirement, flags, command),
      );
  }
  const rules = program.command("rules").description("list and remove blocks and allows");
  rules
    .command("list", { isDefault: true })
    .description("list the rules, oldest first")
    .addOption(jsonFlag())
    .action(listRules);
  rules
    .command("remove")
    .description("remove a rule")
    .argument("<id>", "as `rules list` shows it")
    .addOption(actorFlag())
    .addOption(jsonFlag())
    .action(async (id: string, { json }: { json?: boolean }, command: Command) => {
      const rule = await asOperator(command, (index) => index.rules.remove(id));
      if (json) printJson(rule);
      else note(`Removed the rule to ${rule.action} ${rule.requirement}.`);
    });
}

async function addRule(
  action: RuleInfo["action"],
  requirement: string,
  { reason, expires: expiresAt, json }: RuleFlags,
  command: Command,
): Promise<void> {
  const request = { action, requirement, reason, expiresAt };
  const rule = await asOperator(command, ({ rules }) => rules.add(request));
  if (json) return printJson(rule);
  // An unquoted `demo>=1.2` reaches us as `demo`, and the shell sends stdout to a file.
  const reach = /[=<>]/.test(rule.requirement) ? "" : "every version of ";
  const end = rule.expiresAt ? ` until ${formatTime(rule.expiresAt)}` : "";
  note(`The rule ${rule.id} ${action}s ${reach}${rule.requirement}${end}.`);
  print(rule.id);
}

async function listRules(flags: { json?: boolean }, command: Command): Promise<void> {
  printList(await withRegistry(command, ({ rules }) => rules.list()), flags, {
    ID: ({ id }) => id,
    ACTION: ({ action }) => action,
    REQUIREMENT: ({ requirement }) => requirement,
    BY: ({ createdBy }) => createdBy,
    CREATED: ({ createdAt }) => formatTime(createdAt),
    EXPIRES: ({ expiresAt }) =>
      expiresAt && Date.parse(expiresAt) <= Date.now() ? "expired" : formatTime(expiresAt),
    REASON: ({ reason }) => reason,
  });
}

/** A time is passed on as it is, for the registry to check. A day alone means its start in UTC. */
function expiry(text: string): Date | string {
  if (/^\d{4}-\d\d-\d\d/.test(text)) return text.length === 10 ? `${text}T00:00:00Z` : text;
  try {
    return new Date(Date.now() + duration(text) * 1000);
  } catch {
    throw new InvalidArgumentError(
      "Give a duration such as 7d, or a time such as 2030-01-31T12:00:00Z.",
    );
  }
}
