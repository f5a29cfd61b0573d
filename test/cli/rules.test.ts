import { expect, test } from "vitest";
import { expectError, scratch } from "./support.js";

test("block prints the rule's id and its reach, and rules lists it", async () => {
  const { command, attempt } = await scratch();
  await command("token", "create", "--user", "ada");
  const flags = ["--reason", "Broken", "--user", "ada", "--expires", "2999-01-31"];
  const { stdout, stderr } = await command("block", "My.Lib", ...flags);
  const mistake = await attempt("allow", "demo=1", ...flags);
  const id = stdout.trim();
  expect(stderr).toBe(
    `The rule ${id} blocks every version of my-lib until 2999-01-31T00:00:00Z.\n`,
  );
  expectError(mistake, 1, /"=1" must start with ==/);
  expect((await command("rules")).stdout).toMatch(
    new RegExp(`^ID .*\n${id}  block +my-lib +ada .* 2999-01-31T00:00:00Z  Broken\n$`),
  );
});
