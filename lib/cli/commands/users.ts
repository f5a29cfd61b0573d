import type { Command } from "commander";
import { actorFlag, jsonFlag } from "../flags.js";
import { formatTime, note, printList } from "../output.js";
import { asOperator, withRegistry } from "../with-registry.js";

const CHANGES = [
  ["disable", "end a user's sessions, revoke their tokens and keep them out", "Disabled"],
  ["enable", "let a disabled user sign in again", "Enabled"],
  ["unlink", "let another account at the provider take a username, with its roles", "Unlinked"],
] as const;

/** Adds `user list`, `user disable`, `user enable` and `user unlink`. */
export function addUserCommands(program: Command): void {
  const user = program.command("user").description("list and disable the people who sign in");
  user
    .command("list")
    .description("list all who have signed in or are disabled")
    .addOption(jsonFlag())
    .action(async (flags: { json?: boolean }, command: Command) => {
      printList(await withRegistry(command, ({ users }) => users.list()), flags, {
        USER: ({ username }) => username,
        STATE: ({ disabled }) => (disabled ? "disabled" : "enabled"),
        "SIGNED IN": ({ signedInAt }) => formatTime(signedInAt),
        GROUPS: ({ groups }) => groups.join(","),
      });
    });
  for (const [verb, description, done] of CHANGES) {
    user
      .command(verb)
      .description(description)
      .argument("<name>", "their username")
      .addOption(actorFlag())
      .action(async (name: string, _flags, command: Command) => {
        await asOperator(command, ({ users }) => users[verb](name));
        note(`${done} the user ${name}.`);
      });
  }
}
