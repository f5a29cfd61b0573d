import type { Static, TSchema } from "@sinclair/typebox";
import { describeProblems, validator } from "../schemas/validate.js";
import { RegistryError, type RegistryErrorCode } from "./errors.js";

/** Makes a check that returns a caller's input, typed, or refuses it, naming each field at fault. */
export function inputCheck<Schema extends TSchema>(
  what: string,
  schema: Schema,
  code: RegistryErrorCode = "invalid_request",
): (input: unknown) => Static<Schema> {
  const check = validator(schema);
  return (input) => {
    const result = check(input);
    if (result.ok) return result.value;
    const { problems } = result;
    throw new RegistryError(code, `Invalid ${what}: ${describeProblems(problems)}.`, { problems });
  };
}
