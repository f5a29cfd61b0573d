import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { buildWheel } from "../../lib/testing/distributions.js";
import { COMMAND, startServe } from "../support/command.js";
import { succeeds, workspace } from "./support.js";

const PATH_WITH_NODE = `PATH="$PATH:${path.dirname(process.execPath)}"`;
const pasteable = (guide) => guide.match(/(?<=^ {2})\S.*/gm).join("\n");

test("the lines that a first start shows publish and install, also after a kill", async () => {
  const user = await workspace([buildWheel({ name: "first", version: "1.0" })]);
  const args = ["--data", path.join(user.cwd, "it's $data"), "--read", "authenticated", "--quiet"];
  let server = await startServe(args);
  onTestFinished(() => server.stop());
  await vi.waitFor(() => expect(server.stderr).toContain("pip install"));
  const lines = pasteable(server.stderr).replace("PROJECT", "first").split("\n");
  expect(lines.map((line) => /^\w+/.exec(line)[0])).toEqual(["TOKEN", "twine", "uv", "pip"]);
  await succeeds(user.run([PATH_WITH_NODE, ...lines].join("\n"), {}, ""));
  expect(await user.installed()).toEqual(["first-1.0"]);

  await server.stop("SIGKILL");
  server = await startServe([...args, "--port", new URL(server.url).port]);
  const other = await workspace();
  await succeeds(other.run([PATH_WITH_NODE, lines[0], lines[3]].join("\n"), {}, ""));
  expect(await other.installed()).toEqual(["first-1.0"]);
  expect((await server.stop()).stderr).toBe("");
});

test("a terminal is shown a first token, which works, and Ctrl-C stops the server", async () => {
  const user = await workspace([buildWheel({ name: "first", version: "1.0" })]);
  const onTerminal =
    "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
  const serve = [process.execPath, COMMAND, "serve", "--port", "0", "--quiet"];
  const terminal = spawn("/usr/bin/python3", ["-c", onTerminal, ...serve], {
    cwd: user.cwd,
    env: {},
  });
  onTestFinished(() => void terminal.kill());
  let screen = "";
  terminal.stdout.setEncoding("utf8").on("data", (text) => (screen += text.replaceAll("\r", "")));
  await vi.waitFor(() => expect(screen).toContain("Listening on"), 60_000);

  const [setToken, , publishWithUv] = pasteable(screen).split("\n");
  expect(setToken).toMatch(/^TOKEN=registry-[\w-]+$/);
  await succeeds(user.run(`${setToken}\n${publishWithUv}`, {}, ""));
  terminal.stdin.write("\x03");
  expect(await once(terminal, "exit")).toEqual([0, null]);
});
