import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { TOOLS_BIN } from "./install.js";
import { toolEnvironment } from "./tool-environment.js";

const DEBIAN_WHEELS = "/usr/share/python-wheels";

/** A tool's name, or the absolute path of a program such as a virtual environment's Python. */
export type Tool = "pip" | "pip23" | "uv" | "twine" | "poetry" | "pdm" | "python" | (string & {});

export interface ToolOptions {
  /** Added to the scrubbed environment. `undefined` removes a variable. */
  env?: NodeJS.ProcessEnv;
  /** Default: the home folder. */
  cwd?: string;
  /** Keeps caches and settings between calls. Default: a new folder for each call. */
  home?: string;
  /** Standard input. */
  input?: string;
  /** When to kill it. Default: two minutes. */
  timeoutMs?: number;
}

export interface ToolResult {
  /** The exit code, or null if it was killed. */
  code: number | null;
  stdout: string;
  stderr: string;
  /** Both, in order of arrival. */
  output: string;
}

/** The path of a real wheel that Debian ships. */
export function debianWheel(project: "pip" | "setuptools" | "wheel"): string {
  const filename = readdirSync(DEBIAN_WHEELS).find((name) => name.startsWith(`${project}-`));
  if (filename === undefined) throw new Error(`Install the Debian package python3-${project}-whl.`);
  return path.join(DEBIAN_WHEELS, filename);
}

function commandLine(tool: Tool): string[] {
  // pip 23.0 does not run on Python 3.12.
  if (tool === "pip23") return ["/usr/bin/python3", path.join(TOOLS_BIN, "../debian-pip/pip")];
  return [path.resolve(TOOLS_BIN, tool)];
}

/** Runs a real client to its end, cut off from this machine's settings and from other hosts. */
export async function runTool(
  tool: Tool,
  args: readonly string[],
  options: ToolOptions = {},
): Promise<ToolResult> {
  const home = options.home ?? (await mkdtemp(path.join(os.tmpdir(), "express-pypi-home-")));
  try {
    const [command, ...leading] = commandLine(tool);
    const child = spawn(command, [...leading, ...args], {
      cwd: options.cwd ?? home,
      env: { ...(await toolEnvironment(home)), ...options.env },
      timeout: options.timeoutMs ?? 120_000,
      killSignal: "SIGKILL",
    });
    const result = { stdout: "", stderr: "", output: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => {
        result[name] += text;
        result.output += text;
      });
    }
    // A tool may end without reading its input.
    child.stdin.on("error", () => {}).end(options.input);
    const [code] = await once(child, "close");
    return { code, ...result };
  } finally {
    if (options.home === undefined) await rm(home, { recursive: true, force: true });
  }
}
