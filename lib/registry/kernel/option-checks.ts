import * as Type from "@sinclair/typebox";
import type { TObject } from "@sinclair/typebox";
import { describeProblems, validator } from "../../schemas/validate.js";
import { optionError } from "./errors.js";

/**
 * Makes a check that throws for an unknown or wrong option. Those in `checkedElsewhere` hold code.
 * Each option's schema is compiled when it is first given, so that a start pays for no others.
 */
export function optionsCheck(
  { properties }: TObject,
  checkedElsewhere: readonly string[],
  usualParent?: string,
): (options: unknown, parent?: string) => void {
  const known = [...new Set([...checkedElsewhere, ...Object.keys(properties)])];
  const checks = new Map(
    Object.entries(properties)
      .filter(([name]) => !checkedElsewhere.includes(name))
      .map(([name, schema]) => [name, validator(Type.Object({ [name]: schema }))]),
  );
  return (options, parent = usualParent) => {
    const prefix = parent === undefined ? "" : `${parent}.`;
    if (typeof options !== "object" || options === null || Array.isArray(options)) {
      throw optionError(`${parent ?? "options"} must be an object (of ${known.join(", ")})`);
    }
    const problems = Object.keys(options).flatMap((name) => {
      const message = `is not known (the keys here are ${known.join(", ")})`;
      if (!known.includes(name)) return [{ field: name, message }];
      const checked = checks.get(name)?.(options);
      return checked?.ok === false ? checked.problems : [];
    });
    if (problems.length === 0) return;
    const named = problems.map(({ field, message }) => ({ field: prefix + field, message }));
    throw optionError(describeProblems(named));
  };
}

/** Throws unless an optional hook is absent or a function. */
export function checkHook(name: string, hook: unknown): void {
  if (hook !== undefined && typeof hook !== "function") {
    throw optionError(`${name} must be a function`);
  }
}

/** Throws unless an option is an object with all these methods. */
export function requireMethods(name: string, value: unknown, methods: readonly string[]): void {
  const holder = Object(value) as Record<string, unknown>;
  const missing = methods.filter((method) => typeof holder[method] !== "function");
  if (missing.length > 0) throw optionError(`${name} lacks the methods ${missing.join(", ")}`);
}
