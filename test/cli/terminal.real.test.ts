import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { COMMAND } from "../support/command.js";
import { scratch } from "./support.js";

/** Runs a program on a terminal, closes that once it listens, and prints its exit code and how many tokens it showed. */
const HANG_UP = `
import os, pty, sys
pid, terminal = pty.fork()
if pid == 0:
    os.execv(sys.argv[1], sys.argv[1:])
shown = b""
while b"Listening on" not in shown:
    shown += os.read(terminal, 4096)
os.close(terminal)
print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), shown.count(b"TOKEN=registry-"))
`;

test.each(["1", "2"])(
  "serve --workers %s shows one first token, and exits with 0 when its terminal is closed",
  async (workers) => {
    const { data, json } = await scratch();
    const serve = [
      process.execPath,
      COMMAND,
      "serve",
      "--port",
      "0",
      "--data",
      data,
      "--workers",
      workers,
    ];
    const { stdout } = await promisify(execFile)("/usr/bin/python3", ["-c", HANG_UP, ...serve]);
    expect(stdout).toBe("0 1\n");
    expect(await json("token", "list")).toHaveLength(1);
  },
);
