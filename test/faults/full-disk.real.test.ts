import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { isRoot } from "../support/real/server-process.js";
import { scratchFolder } from "../support/storages.js";
import { clientOf, expectRetryLater } from "./client.js";
import { deploy } from "./deployment.js";
import { MiB, wheelOf } from "./forms.js";

/** Mounts 8 MiB on a folder, in a namespace that ends with the test. `wrapper` runs a program in it. */
async function mountSmallDisk(folder) {
  mkdirSync(folder, { recursive: true });
  const script = 'mount -t tmpfs -o size=8m small "$0" && echo mounted && exec cat';
  const asRoot = isRoot ? [] : ["--map-root-user"];
  const holder = spawn("unshare", [...asRoot, "--mount", "sh", "-c", script, folder]);
  onTestFinished(() => void holder.kill());
  const [said] = await Promise.race([once(holder.stdout, "data"), once(holder.stderr, "data")]);
  expect(`${said}`).toBe("mounted\n");

  const asUser = isRoot ? [] : ["--user", "--preserve-credentials"];
  const inside = `/proc/${holder.pid}/root${folder}`;
  const ballast = join(inside, ".ballast");
  return {
    wrapper: ["nsenter", "--target", `${holder.pid}`, "--mount", ...asUser],
    names: (under = "") => readdirSync(join(inside, under)).filter((name) => name !== ".ballast"),
    free: () => rmSync(ballast, { force: true }),
    fill(leave = 0) {
      rmSync(ballast, { force: true });
      const { bavail, bsize } = statfsSync(inside);
      writeFileSync(ballast, Buffer.alloc(bavail * bsize - leave));
    },
  };
}

test.each([
  { what: "the spool", mount: "spool", leftIn: "", rooms: [0, MiB] },
  { what: "the files", mount: "data/blobs", leftIn: ".tmp", rooms: [0, MiB] },
  { what: "SQLite", mount: "database", rooms: [0, 8192] },
])("a full disk under $what is a 507 until there is room", async ({ mount, leftIn, rooms }) => {
  const folder = scratchFolder();
  const disk = await mountSmallDisk(join(folder, mount));
  const flags = ["--database", `sqlite:${join(folder, "database", "index.sqlite")}`];
  const index = deploy({ folder, flags, wrapper: disk.wrapper });
  const { server, client } = await index.start();
  const unused = clientOf(server.url, await index.token("bob"));
  const before = wheelOf("before", 200_000);
  expect((await client.upload(before)).status).toBe(200);

  // With a little room, the write fails half-way.
  const refused = wheelOf("refused", 2 * MiB);
  for (const room of rooms) {
    disk.fill(room);
    for (const answer of await Promise.all([client.upload(refused), client.upload(refused)])) {
      expectRetryLater(answer, 507);
      expect(answer.body.code).toBe("storage_full");
    }
    // Also with a token whose first use cannot be recorded.
    await unused.expectWhole(before);
    expect((await client.get("/simple/refused/")).status).toBe(404);
    if (leftIn !== undefined) expect(disk.names(leftIn)).toEqual([]);
  }
  // A commit that failed might have landed, so its blobs are left for a sweep.
  if (leftIn !== undefined) expect((await index.verify()).unreferenced).toEqual([]);

  disk.free();
  expect((await client.upload(refused)).body).toMatchObject({ created: true });
  await client.expectWhole(refused);
  await index.verify();
});

test("a spool folder that somebody removed is made again", async () => {
  const index = deploy();
  const { client } = await index.start();
  rmSync(index.spoolDir, { recursive: true });
  const file = wheelOf("demo");
  expectRetryLater(await client.upload(file), 503);
  expect((await client.upload(file)).status).toBe(200);
});
