import { mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { runCommand, startServe } from "../support/command.js";
import { malwareRecord, manyRecords, plainDumpOf, startOsvFolder } from "../support/osv-folder.js";
import { bearer } from "../support/start-index.js";

const COUNT = 20_000;
const soon = (check) => vi.waitFor(check, { timeout: 180_000, interval: 100 });

test(
  "20,000 records survive a kill, an outage and a damaged dump",
  { timeout: 400_000 },
  async () => {
    const osv = await startOsvFolder(manyRecords(COUNT));
    const dump = plainDumpOf(osv.records.values());
    osv.answers.set("all.zip", dump);
    const data = await mkdtemp(path.join(os.tmpdir(), "express-pypi-sync-"));
    const config = path.join(data, "config.json");
    await writeFile(
      config,
      JSON.stringify({ data, advisories: { url: osv.url, everyMinutes: 0.02 } }),
    );
    const servers = [];
    onTestFinished(async () => {
      await Promise.all(servers.map((server) => server.stop()));
      osv.close();
      await rm(data, { recursive: true });
    });
    const command = (...args) => runCommand([...args, "--config", config]);
    const serve = async () =>
      servers[servers.push(await startServe(["--config", config, "--quiet"])) - 1];

    const token = (await command("token", "create", "--user", "root", "--operator")).stdout.trim();
    expect(osv.requests, "a one-off command starts no sync").toEqual([]);
    const ask = async (server, route) =>
      (await fetch(server.url + route, { headers: bearer(token) })).json();
    const stored = async (server) => (await ask(server, "/manage/audit")).knownAdvisories;
    const status = (server) => ask(server, "/manage/advisories");

    // The first process is killed in the middle of the dump, and the second takes over.
    const first = await serve();
    await soon(async () => expect((await ask(first, "/manage/journal")).length).toBeGreaterThan(3));
    await first.stop("SIGKILL");
    const second = await serve();
    const partial = await stored(second);
    expect(partial).toBeGreaterThan(0);
    expect(partial).toBeLessThan(COUNT);
    await soon(async () => expect((await status(second)).lastSuccessAt).not.toBeNull());
    expect(await stored(second)).toBe(COUNT);
    expect(osv.requests.filter((name) => name !== "modified_id.csv")).toEqual([
      "all.zip",
      "all.zip",
    ]);
    expect(await readdir(path.join(data, "spool"))).toEqual([]);

    osv.answers.set("*", 503);
    await soon(async () => expect((await status(second)).error).toContain("status 503"));
    osv.put(malwareRecord("MAL-2026-1", "lib", ["2.0"], new Date().toISOString()));
    const { stdout } = await command("advisories", "status");
    expect(stdout).toMatch(/^Last success: 20.*Z\nFailed at .* status 503/m);
    expect(await stored(second)).toBe(COUNT);
    osv.answers.delete("*");
    await soon(async () => expect((await status(second)).error).toBeNull());
    expect(await stored(second)).toBe(COUNT + 1);

    const before = await ask(second, "/manage/journal?after=0&limit=1000");
    const some = [...osv.records.values()].slice(0, 10);
    for (const [damaged, cause] of [
      [dump.subarray(0, dump.length / 2), "all.zip is damaged"],
      [
        Buffer.from(dump).fill(
          "7",
          dump.indexOf("typosquat-300"),
          dump.indexOf("typosquat-300") + 1,
        ),
        "recorded size and CRC",
      ],
      [plainDumpOf(some), `lacks ${COUNT - 9} of our ${COUNT + 1} records`],
    ]) {
      osv.answers.set("all.zip", damaged);
      // A record that leaves the list has the dump read.
      osv.records.delete("MAL-2026-1");
      await soon(async () => expect((await status(second)).error).toContain(cause));
    }
    const { code, stderr } = await command("advisories", "sync");
    expect([code, stderr]).toEqual([1, expect.stringContaining("run advisories sync --force")]);
    expect(await ask(second, "/manage/journal?after=0&limit=1000")).toEqual(before);

    osv.answers.set("all.zip", dump);
    await soon(async () =>
      expect(await ask(second, "/osv/v1/vulns/MAL-2026-1")).toHaveProperty("withdrawn"),
    );
    expect(await stored(second)).toBe(COUNT + 1);
  },
);
