import { expect, test } from "vitest";
import { isValidName, normalizeName } from "../../lib/python/names.js";

test.each(["friendly-bard", "Friendly.Bard", "FRIENDLY_BARD", "friendly-._-bard"])(
  "%s is a valid spelling of friendly-bard",
  (name) => {
    expect(isValidName(name)).toBe(true);
    expect(normalizeName(name)).toBe("friendly-bard");
  },
);

test.each(["a", "7", "2to3"])("%s is a valid name", (name) => {
  expect(isValidName(name)).toBe(true);
});

test.each(["", "-a", "a_", ".", "a b", "a/b", "a\n", "café", "\u212Aeras", "\u017Fix"])(
  "%j is no name, before or after normalising",
  (name) => {
    expect(isValidName(name)).toBe(false);
    expect(isValidName(normalizeName(name))).toBe(false);
  },
);
