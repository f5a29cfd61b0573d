import type { Command, Option } from "commander";
import { UsageError } from "./failure.js";

/** A variable left in a shell must never be what agrees to delete something. */
const ONLY_TYPED = new Set(["all", "apply", "clear", "sweep", "version"]);

const ON = /^(1|true|yes|on)$/i;
const OFF = /^(0|false|no|off)$/i;

/** Lets each flag of a command and its subcommands come from its `EXPRESS_PYPI_*` variable. */
export function readFlagsFromVariables(command: Command): void {
  for (const option of command.options) {
    if (ONLY_TYPED.has(option.name())) continue;
    const name = `EXPRESS_PYPI_${option.name().toUpperCase().replaceAll("-", "_")}`;
    if (isSet(name, option)) option.env(name);
  }
  command.commands.forEach(readFlagsFromVariables);
}

/** Commander alone would take any value at all, even `false`, to turn a switch on. */
function isSet(name: string, option: Option): boolean {
  const value = process.env[name]?.trim();
  // Kubernetes gives every pod this variable when a Service is named express-pypi.
  if (!value || (name === "EXPRESS_PYPI_PORT" && value.startsWith("tcp://"))) return false;
  process.env[name] = value;
  if (!option.isBoolean() || ON.test(value)) return true;
  if (OFF.test(value)) return false;
  throw new UsageError(`${name} must be true or false.`);
}
