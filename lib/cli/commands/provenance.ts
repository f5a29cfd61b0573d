import type { Command } from "commander";
import { actorFlag, oneOf } from "../flags.js";
import { note, print } from "../output.js";
import { asOperator } from "../with-registry.js";

/** Adds `provenance`, the operator's switch for the integrity API. */
export function addProvenanceCommand(program: Command): void {
  program
    .command("provenance")
    .description("show or set whether the integrity API answers, in every process")
    .argument("[state]", "on or off", oneOf("on", "off"))
    .addOption(actorFlag())
    .action((state: "on" | "off" | undefined, _flags, command: Command) =>
      asOperator(command, async ({ provenance }) => {
        if (state === undefined) return print((await provenance.isEnabled()) ? "on" : "off");
        await provenance.setEnabled(state === "on");
        note(`The integrity API is now ${state}.`);
      }),
    );
}
