import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runCommand, startServe } from "../support/command.js";

const root = mkdtempSync(join(tmpdir(), "express-pypi-bench-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));

/** An empty folder that is removed when the benchmark ends. */
export const newFolder = () => mkdtempSync(join(root, "part-"));

/** `serve --quiet` with reading closed, and a token for it. */
export async function startIndex({ data = newFolder(), storage = [], flags = [], env } = {}) {
  const where = ["--data", data, ...storage];
  const { stdout, stderr, code } = await runCommand([
    "token",
    "create",
    "--user",
    "bench",
    ...where,
  ]);
  if (code !== 0) throw new Error(stderr);
  const start = performance.now();
  const server = await startServe([...where, "--quiet", "--read", "authenticated", ...flags], {
    env,
  });
  const token = stdout.trim();
  const credentials = Buffer.from(`__token__:${token}`).toString("base64");
  const status = (name) =>
    new RegExp(`${name}:\\s+(\\d+)`).exec(readFileSync(`/proc/${server.pid}/status`, "utf8"));
  return {
    data,
    token,
    url: server.url,
    auth: { Authorization: `Basic ${credentials}` },
    startedAt: start,
    peakMegabytes: () => (status("VmHWM")[1] * 1024) / 1e6,
    stop: () => server.stop(),
  };
}

/** Runs some work beside a bare Express that answers each path with the given body. */
export async function withBaseline({ bodies, ...plan }, work) {
  const folder = newFolder();
  const files = {};
  for (const [path, body] of bodies) {
    files[path] = plan.isStatic ? path.split("/").at(-1) : String(Object.keys(files).length);
    writeFileSync(join(folder, files[path]), body);
  }
  writeFileSync(join(folder, "plan.json"), JSON.stringify({ ...plan, files }));
  await withApp("baseline.js", folder, work);
  rmSync(folder, { recursive: true });
}

/** Runs some work beside one of this folder's apps, and gives it the app's URL. */
export async function withApp(script, argument, work) {
  const child = spawn(process.execPath, [join(import.meta.dirname, script), argument], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const stop = () => child.kill();
  process.once("exit", stop);
  try {
    const [port] = await once(child.stdout, "data");
    await work(`http://127.0.0.1:${Number(port)}`);
  } finally {
    process.off("exit", stop);
    stop();
  }
}
