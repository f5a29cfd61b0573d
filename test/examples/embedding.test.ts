import express from "express";
import { expect, onTestFinished, test, vi } from "vitest";
import { createRegistry } from "../../lib/index.js";
import { buildWheel } from "../../lib/testing/distributions.js";
import { listen } from "../support/hosts.js";
import { bearer } from "../support/start-index.js";
import { scratchFolder, sqliteStorage } from "../support/storages.js";
import { runExample } from "./run-example.js";

const wheel = (name, version = "1.0") => buildWheel({ name, version, requiresPython: ">=3.9" });

test("minimal: the token that it prints publishes and downloads", async () => {
  const { request, upload, output } = await runExample("minimal.js");
  const [, token] = /token (\S+)/.exec(output());
  const file = wheel("demo");

  await upload("__token__", token, file).expect(200);

  await request.get("/python/simple/demo/").expect(401);
  await request
    .get(`/python/packages/demo/${file.filename}`)
    .set(bearer(token))
    .expect(200, file.content);
});

test("existing app: its keys, sessions and groups decide who gets what", async () => {
  const { request, upload } = await runExample("existing-app/app.js", { DATA: scratchFolder() });
  const login = (username, key, back) =>
    request.post("/login").query({ return: back }).type("form").send({ username, key });
  const signIn = async (user) => ({
    Cookie: (await login(user, `${user}-example-key`).expect(303)).headers["set-cookie"][0],
  });

  await upload("alice", "alice-example-key", wheel("hr-payroll")).expect(200);
  await upload("bob", "bob-example-key", wheel("tools")).expect(200);
  await upload("bob", "bob-example-key", wheel("hr-other")).expect(403);
  await upload("alice", "alice-example-key", wheel("tools", "2.0")).expect(403);
  await upload("alice", "a wrong key", wheel("other")).expect(401);
  await request.get("/python/simple/").expect(401);
  await request.post("/account/python-token").expect(302);
  await request.get("/python/account/").expect("Location", "/login?return=%2Fpython%2Faccount%2F");
  await login("bob", "alice-example-key").expect(403, /Wrong username or key/);
  await login("bob", "bob-example-key", "/python/?q=a").expect("Location", "/python/?q=a");
  for (const foreign of ["//other.example", "/\\other.example", "https://other.example"])
    await login("bob", "bob-example-key", foreign).expect("Location", "/");

  for (const [user, status] of Object.entries({ alice: 200, bob: 404 })) {
    const session = await signIn(user);
    const { token } = (await request.post("/account/python-token").set(session)).body;

    await request.get("/python/project/hr-payroll/").set(session).expect(status);
    await request.get("/python/simple/hr-payroll/").set(bearer(token)).expect(status);
    await request.get("/python/simple/tools/").set(bearer(token)).expect(200);
  }
});

test("events: the policy refuses, and the webhook misses nothing through failures and a crash", async () => {
  const received = [];
  let refusals = 1;
  const webhook = express().use(express.json(), (request, response) => {
    if (refusals-- > 0) return response.sendStatus(503);
    received.push(request.body);
    response.sendStatus(204);
  });
  const env = { DATA: scratchFolder(), WEBHOOK_URL: await listen(webhook) };
  const otherProcess = createRegistry({ storage: sqliteStorage(env.DATA) });
  onTestFinished(() => otherProcess.close());
  const { token } = await otherProcess.tokens.create({ user: "alice" });
  const delivered = (action) =>
    vi.waitUntil(() => received.some((entry) => entry.action === action), 10_000);

  const { upload, stop, output } = await runExample("events/app.js", env);
  await upload("__token__", token, wheel("tools")).expect(400, /must start with acme-/);
  await upload("__token__", token, buildWheel({ name: "acme-a", version: "1" })).expect(
    400,
    /requires-python/,
  );
  await upload("__token__", token, wheel("acme-a")).expect(200);
  await delivered("published");
  await vi.waitFor(() => expect(output()).toContain("alice published acme-a 1.0"));
  await stop("SIGKILL");
  await otherProcess.yank("acme-a", "1.0");
  await runExample("events/app.js", env);
  await delivered("yanked");

  // The entry in hand at the crash may come twice.
  const once = received.filter(({ position }, at) => position !== received[at - 1]?.position);
  expect(once).toEqual(await otherProcess.readJournal());
  expect(output()).toContain("The webhook answered 503.");
});
