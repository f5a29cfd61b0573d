import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import supertest from "supertest";
import { onTestFinished, vi } from "vitest";
import { freePort } from "../support/real/ports.js";
import { formFor } from "../support/start-index.js";

export const examplePath = (name) =>
  fileURLToPath(new URL(`../../examples/${name}`, import.meta.url));

/** Runs an example in its own process until the test ends, and waits until it serves. */
export async function runExample(name, env = {}) {
  const PORT = String(await freePort());
  const child = spawn(process.execPath, [examplePath(name)], { env: { ...env, PORT } });
  const exit = once(child, "close");
  const stop = (signal) => (child.kill(signal), exit);
  onTestFinished(() => stop("SIGKILL"));
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));

  await vi.waitUntil(() => output.includes("Serving ") || child.exitCode !== null, 25_000);
  if (child.exitCode !== null) throw new Error(`${name} ended:\n${output}`);
  const origin = `http://127.0.0.1:${PORT}`;
  const request = supertest(origin);
  const upload = (user, password, file) =>
    request
      .post("/python/legacy/")
      .auth(user, password)
      .field(formFor(file))
      .attach("content", file.content, file.filename);
  return { origin, request, upload, stop, output: () => output };
}
