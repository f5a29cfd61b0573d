import { execFileSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { chown, mkdtemp, rm } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const START_TIMEOUT_MS = 90_000;

/** What every real server offers. */
export interface ServerControls {
  /** Ends the process and keeps its data. */
  stop(): Promise<void>;
  /** Starts it again on the same port and data, and waits until it answers. */
  start(): Promise<void>;
  /** Ends the process and deletes its data. */
  dispose(): Promise<void>;
}

/** A server's temporary folder, and the spawn options that run a program in it as its owner. */
export interface Workplace {
  cwd: string;
  env: NodeJS.ProcessEnv;
  uid?: number;
  gid?: number;
}

interface ServerSpec {
  command: string;
  args: string[];
  workplace: Workplace;
  stopSignal: NodeJS.Signals;
  /** Rejects until the server is ready for use. */
  probe(): Promise<unknown>;
}

export const isRoot = process.getuid?.() === 0;

/** Makes a folder for a server. Databases refuse to run as root, so root hands it to `account`. */
export async function createWorkplace(name: string, account?: string): Promise<Workplace> {
  const cwd = await mkdtemp(path.join(os.tmpdir(), `express-pypi-${name}-`));
  const env = { PATH: "/usr/bin:/usr/sbin:/bin", HOME: cwd, TMPDIR: cwd, LANG: "C.UTF-8" };
  if (!isRoot || account === undefined) return { cwd, env };
  const [uid, gid] = ["-u", "-g"].map((flag) => Number(execFileSync("id", [flag, account])));
  await chown(cwd, uid, gid);
  return { cwd, env, uid, gid };
}

/** Starts a server as a child process, and waits until it answers. */
export async function startServer(spec: ServerSpec): Promise<ServerControls> {
  let child: ChildProcess | undefined;
  const isRunning = () => child?.exitCode === null && child.signalCode === null;

  async function stop() {
    if (!isRunning()) return;
    child!.kill(spec.stopSignal);
    await once(child!, "exit");
  }

  async function start() {
    if (isRunning()) return;
    // The parent-death signal ends the server even when the test process is killed.
    const args = ["--pdeathsig", spec.stopSignal, spec.command, ...spec.args];
    child = spawn("setpriv", args, { ...spec.workplace, stdio: ["ignore", "pipe", "pipe"] });
    let log = "";
    for (const output of [child.stdout!, child.stderr!]) {
      output.on("data", (chunk) => (log = (log + chunk).slice(-4000)));
    }
    await once(child, "spawn");
    const deadline = Date.now() + START_TIMEOUT_MS;
    for (;;) {
      try {
        await spec.probe();
        return;
      } catch (cause) {
        if (!isRunning() || Date.now() > deadline) {
          await stop();
          throw new Error(`${spec.command} did not start:\n${log}`, { cause });
        }
        await sleep(100);
      }
    }
  }

  async function dispose() {
    await stop();
    await rm(spec.workplace.cwd, { recursive: true, force: true });
  }

  await start().catch(async (error) => {
    await dispose();
    throw error;
  });
  return { start, stop, dispose };
}
