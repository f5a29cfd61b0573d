import fc from "fast-check";
import { expect, test } from "vitest";
import { nameMatcher } from "../../../lib/registry/kernel/name-patterns.js";
import { assertProperty } from "../../support/property.js";

const text = (...letters: string[]) =>
  fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });

test("a pattern matches just what its regular expression does", () =>
  assertProperty(
    fc.property(text("a", "b", "*"), text("a", "b"), (pattern, name) => {
      const expected = new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(name);
      expect(nameMatcher([pattern])(name)).toBe(expected);
    }),
    1000,
  ));
