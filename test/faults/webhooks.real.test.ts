import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { buildWheel } from "../../lib/testing/distributions.js";
import { runCommand, startServe } from "../support/command.js";
import { formFor } from "../support/start-index.js";
import { startReceiver } from "../support/webhook-receiver.js";

test("when the sending process is killed, another goes on from the same message", async () => {
  const receiver = await startReceiver(() => undefined);
  const folder = await mkdtemp(join(tmpdir(), "webhooks-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const config = join(folder, "config.json");
  const webhooks = [{ ...receiver.options, events: ["published"] }];
  await writeFile(config, JSON.stringify({ data: "data", webhooks }));
  const serve = async () => {
    const server = await startServe(["--config", config]);
    onTestFinished(() => server.stop("SIGKILL"));
    return server;
  };
  const sender = await serve();
  const standby = await serve();
  const { stdout } = await runCommand(["token", "create", "--user", "alice", "--config", config]);

  for (const version of ["1.0", "2.0", "3.0"]) {
    const file = buildWheel({ name: "demo", version });
    const body = new FormData();
    for (const [name, value] of Object.entries(formFor(file))) body.set(name, value);
    body.set("content", new Blob([file.content]), file.filename);
    const headers = { Authorization: `Bearer ${stdout.trim()}` };
    const answer = await fetch(`${standby.url}/legacy/`, { method: "POST", headers, body });
    expect(answer.status).toBe(200);
  }
  await vi.waitFor(() => expect(receiver.requests).toHaveLength(1), 10_000);
  receiver.answer = () => 204;
  await sender.stop("SIGKILL");

  await vi.waitFor(() => expect(receiver.requests).toHaveLength(4), 30_000);
  const versions = receiver.verified().map(({ data }) => data.details.version);
  expect(versions).toEqual(["1.0", "1.0", "2.0", "3.0"]);
  const [first, again] = receiver.requests.map(({ headers }) => headers["webhook-id"]);
  expect(again).toBe(first);
});
