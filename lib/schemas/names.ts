import { Type } from "@sinclair/typebox";

/** A project's name, in any spelling. */
export const projectNameSchema = Type.String({
  pattern: "^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$",
  maxLength: 255,
  "x-expected":
    "a project name: up to 255 ASCII letters, digits, dots, dashes and underscores, with a letter or digit at each end",
});

/** One of the host's usernames. */
export const usernameSchema = Type.String({
  pattern: "^[^\\p{Cc}\\s]([^\\p{Cc}]*[^\\p{Cc}\\s])?$",
  maxLength: 255,
  "x-expected": "1 to 255 characters, with no control characters and no space at either end",
});
