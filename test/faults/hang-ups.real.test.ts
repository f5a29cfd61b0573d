import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readlinkSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/storages.js";
import { closed, eventually, pathOf } from "./client.js";
import { deploy } from "./deployment.js";
import { formOf, gate, join, MiB, pausedForm, seededRandom, wheelOf } from "./forms.js";

const IDLE_SECONDS = 3;
const SLOTS = 200;
const PROBE = ["--expose-gc", "--import", new URL("probe.js", import.meta.url).href];

/** Larger than what the kernel buffers for a client that does not read. */
const large = wheelOf("large", 24 * MiB);

async function startProbed(env = {}) {
  const limits = { idleSeconds: IDLE_SECONDS, uploadsInFlight: SLOTS };
  const index = deploy({ config: { limits }, env });
  const { server, client } = await index.start({ nodeArgs: PROBE });
  expect((await client.upload(large)).status).toBe(200);
  return { index, server, client };
}

/** The sockets, uploads and blobs that a process has open. */
function openOf({ pid }) {
  const targets = readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
    try {
      return Number(fd) > 2 ? readlinkSync(`/proc/${pid}/fd/${fd}`) : [];
    } catch {
      return [];
    }
  });
  return targets.filter((target) => /^socket:|\/spool|\/blobs/.test(target));
}

async function memoryOf(server) {
  const reports = () => [...server.stderr.matchAll(/memory in use: (\d+)\n/g)];
  const { length } = reports();
  process.kill(server.pid, "SIGUSR2");
  await eventually(reports).toHaveLength(length + 1);
  return Number(reports().at(-1)[1]);
}

test("10,000 clients that hang up or stall leave no file, socket, slot or memory behind", async () => {
  const { index, server, client } = await startProbed();
  const medium = wheelOf("medium", 300_000);
  await client.upload(medium);
  const random = seededRandom("hang-ups");
  const form = join(formOf(wheelOf("never", 100_000)));
  const upload = join(client.uploadHead(form.length), form);
  const anonymous = Buffer.from(upload.toString("latin1").replace("Auth", "Else"), "latin1");
  const report = join(client.head("POST", "/manage/tokens", { "Content-Length": 900 }), "{");
  const get = (file, headers?) => client.head("GET", pathOf(file), headers);
  // Half of the cuts fall in the headers and fields, and half in the file.
  const startOf = (bytes) => bytes.subarray(0, 1 + random(random(2) ? 1500 : bytes.length - 10));

  const stalled = [];
  onTestFinished(() => stalled.forEach((socket) => socket.destroy()));
  const written = (socket, bytes) => new Promise((resolve) => socket.write(bytes, resolve));
  const answered = (socket) => Promise.race([once(socket, "readable"), closed(socket)]);
  const leave = (socket) => (random(2) ? socket.destroy() : socket.resetAndDestroy());
  const hangUp = (bytes, wait) => async (socket) => {
    await written(socket, bytes());
    await wait(socket).catch(() => {});
    leave(socket);
  };
  const stall = (bytes) => async (socket) => {
    socket.resume().write(bytes());
    await closed(socket);
  };
  const soon = () => sleep(random(200));
  const atOnce = async () => {};

  // How many in a thousand, and what they do.
  const habits = [
    [330, hangUp(() => startOf(upload), soon)],
    [100, hangUp(() => startOf(upload), atOnce)],
    [50, hangUp(() => startOf(anonymous), soon)],
    [50, hangUp(() => report, soon)],
    [150, hangUp(() => get(medium), atOnce)],
    [150, hangUp(() => get(medium, { Range: `bytes=${random(1000)}-` }), answered)],
    [50, hangUp(() => get(large), answered)],
    [30, hangUp(() => get(large) + get(medium) + get(medium), answered)],
    [60, stall(() => startOf(upload))],
    [10, stall(() => startOf(anonymous))],
    [10, stall(() => report)],
    // These never read, and stay connected to the end of the test.
    [10, async (socket) => stalled.push(socket.pause()) && written(socket, get(large))],
  ].flatMap(([count, habit]) => Array(count).fill(habit));

  async function crowd(size) {
    const visits = Array.from({ length: size }, () => habits[random(habits.length)]);
    await pLimit(SLOTS - 50).map(visits, (habit) => habit(client.connect()));
    // Only the socket that listens is left.
    await eventually(() => openOf(server)).toHaveLength(1);
    await eventually(index.spooled).toEqual([]);
    return memoryOf(server);
  }
  const warm = await crowd(2000);
  const growth = (await crowd(8000)) - warm;
  expect(growth, "less than a request's smallest object for each").toBeLessThan(8000 * 400);

  const holders = Array.from({ length: SLOTS }, () => client.connect());
  for (const socket of holders) socket.write(upload.subarray(0, 2000));
  const trickle = setInterval(() => holders.forEach((socket) => socket.write("x")), 200);
  onTestFinished(() => clearInterval(trickle));
  await eventually(index.spooled).toHaveLength(SLOTS);
  for (const socket of holders) socket.destroy();

  await client.expectWhole(large);
  expect((await client.get("/simple/never/")).status).toBe(404);
  expect(server.stderr).not.toMatch(/Warning|"level":(50|"error")/);
  expect((await index.verify()).unreferenced).toEqual([]);
}, 600_000);

test("a stalled upload is told why it ends, while slow but steady clients go on", async () => {
  const { client } = await startProbed();
  const file = wheelOf("steady", 50_000);
  const form = join(formOf(file));
  const steps = 40;
  // In all, longer than any timeout of the server's.
  const pause = () => sleep((2.5 * IDLE_SECONDS * 1000) / steps);

  async function* slowly() {
    const size = Math.ceil(form.length / steps);
    for (let start = 0; start < form.length; start += size) {
      yield form.subarray(start, start + size);
      await pause();
    }
  }
  async function readSlowly() {
    let size = 0;
    let pauses = 0;
    for await (const chunk of await client.startDownload(large)) {
      size += chunk.length;
      for (; pauses < (size / large.content.length) * steps; pauses += 1) await pause();
    }
    return size;
  }
  const stalling = client.post(pausedForm(file, gate()));
  const [stalled, steady, size] = await Promise.all([
    stalling,
    client.post(slowly()),
    readSlowly(),
  ]);

  expect([stalled.status, steady.status, size]).toEqual([408, 200, large.content.length]);
  expect(stalled.body.message).toContain("limits.idleSeconds");
  await client.expectWhole(file);
});

test("clients that wait for our own disk are not taken for stalled", async () => {
  const pipe = path.join(scratchFolder(), "pipe");
  execFileSync("mkfifo", [pipe]);
  const { index, server, client } = await startProbed({ BLOCKING_PIPE: pipe });
  const files = [wheelOf("held-up", 24 * MiB), wheelOf("all-sent", 5000)];
  const blocked = gate();
  const uploads = files.map((file) => client.post(pausedForm(file, blocked)));
  await eventually(index.spooled).toHaveLength(2);
  const download = await client.startDownload(large);

  process.kill(server.pid, "SIGHUP");
  await eventually(() => server.stderr).toContain("the disk is blocked");
  blocked.open();
  const answers = Promise.all([buffer(download), ...uploads]);
  await Promise.race([answers, sleep(2.5 * IDLE_SECONDS * 1000)]);
  await writeFile(pipe, "");

  const [bytes, ...uploaded] = await answers;
  expect(uploaded.map(({ status }) => status)).toEqual([200, 200]);
  expect(bytes.equals(large.content)).toBe(true);
});
