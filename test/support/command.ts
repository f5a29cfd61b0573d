import { spawn } from "node:child_process";
import { once } from "node:events";
import os from "node:os";
import { fileURLToPath } from "node:url";

/** The built command. `npm test` builds it first. */
export const COMMAND = fileURLToPath(new URL("../../dist/lib/cli/main.js", import.meta.url));

const START_TIMEOUT_MS = 60_000;

export interface CommandOptions {
  /** Added to this process's variables, less its `EXPRESS_PYPI_*` and `AWS_*` ones. */
  env?: NodeJS.ProcessEnv;
  /** Default: the system's temporary folder, so pass `--data`. */
  cwd?: string;
  /** Flags for Node itself, such as `--max-old-space-size=128`. */
  nodeArgs?: readonly string[];
  /** A program that runs Node, with its own arguments, such as `["taskset", "-c", "0"]`. */
  wrapper?: readonly string[];
}

export interface CommandResult {
  /** The exit code, or null if a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface Serving {
  /** Without a trailing slash. */
  readonly url: string;
  readonly pid: number;
  /** All that it has written so far. */
  readonly stderr: string;
  readonly exited: Promise<CommandResult>;
  /** Sends a signal, by default SIGTERM, and waits for the end. Safe to repeat. */
  stop(signal?: NodeJS.Signals): Promise<CommandResult>;
}

/** Starts `express-pypi`, and collects what it writes. It does not outlive this process. */
export function spawnCommand(args: readonly string[], options: CommandOptions = {}) {
  const { env, cwd = os.tmpdir(), nodeArgs = [], wrapper = [] } = options;
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(EXPRESS_PYPI|AWS)_/.test(name),
  );
  const [program, ...rest] = [...wrapper, process.execPath, ...nodeArgs, COMMAND, ...args];
  const child = spawn(program, rest, {
    cwd,
    env: { ...Object.fromEntries(inherited), AWS_EC2_METADATA_DISABLED: "true", ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  }
  const kill = () => child.kill("SIGKILL");
  process.setMaxListeners(process.getMaxListeners() + 1).on("exit", kill);
  const exited: Promise<CommandResult> = once(child, "close")
    .then(([code]) => ({ code, ...output }))
    .finally(() => process.off("exit", kill).setMaxListeners(process.getMaxListeners() - 1));
  return { child, output, exited };
}

/** Runs `express-pypi` to its end. An exit code never makes it throw. */
export function runCommand(
  args: readonly string[],
  options?: CommandOptions,
): Promise<CommandResult> {
  return spawnCommand(args, options).exited;
}

/** Starts `express-pypi serve` and waits until it listens: on a free port, unless `args` give one. */
export async function startServe(
  args: readonly string[],
  options: CommandOptions = {},
): Promise<Serving> {
  const env = { EXPRESS_PYPI_PORT: "0", ...options.env };
  const { child, output, exited } = spawnCommand(["serve", ...args], { ...options, env });
  const giveUp = setTimeout(() => child.kill("SIGKILL"), START_TIMEOUT_MS);
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.on("data", () => {
      const match = /^Listening on (\S+)\r?\n/m.exec(output.stdout);
      if (match) resolve(match[1]);
    });
    exited.then(
      ({ code, stderr }) => reject(new Error(`serve ended (${code}): ${stderr}`)),
      reject,
    );
  }).finally(() => clearTimeout(giveUp));
  return {
    url,
    pid: child.pid!,
    get stderr() {
      return output.stderr;
    },
    exited,
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return exited;
    },
  };
}
