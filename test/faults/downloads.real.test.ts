import { expect, test, vi } from "vitest";
import { buildWheel } from "../../lib/testing/distributions.js";
import { totalOf } from "../registry/downloads/support.js";
import { sharedMariadb, sharedPostgres } from "../support/real/shared.js";
import { clientOf } from "./client.js";
import { deploy } from "./deployment.js";

const FILES = ["one", "two", "three"].map((name) => buildWheel({ name, version: "1.0" }));
const on = (server) => async () => ["--database", await (await server()).createDatabase()];

test.each([
  ["SQLite", async () => []],
  ["PostgreSQL", on(sharedPostgres)],
  ["MariaDB", on(sharedMariadb)],
])("on %s, processes add up their downloads through a stop and a kill", async (_, flagsOf) => {
  const index = deploy({ flags: await flagsOf() });
  const token = await index.token();
  const servers = await Promise.all([index.serve(), index.serve(), index.serve()]);
  // The third only answers questions, so it can show nothing that it has not read from storage.
  const [stopped, killed, witness] = servers.map(({ url }) => clientOf(url, token));
  for (const file of FILES) await witness.upload(file);
  async function fetchAll(client, rounds) {
    const all = FILES.map(async (file) => {
      for (let round = 0; round < rounds; round += 1) {
        expect((await client.download(file)).status).toBe(200);
      }
    });
    await Promise.all(all);
  }
  const totals = () =>
    Promise.all(
      ["one", "two", "three"].map(async (project) =>
        totalOf((await witness.get(`/manage/downloads?project=${project}`)).body),
      ),
    );

  await Promise.all([fetchAll(stopped, 50), fetchAll(killed, 50)]);
  await vi.waitFor(async () => expect(await totals()).toEqual([100, 100, 100]), {
    timeout: 10_000,
    interval: 200,
  });

  await fetchAll(stopped, 7);
  expect((await servers[0].stop()).code).toBe(0);
  expect(await totals()).toEqual([107, 107, 107]);

  await fetchAll(killed, 5);
  await servers[1].stop("SIGKILL");
  const afterKill = await totals();
  expect(Math.min(...afterKill)).toBeGreaterThanOrEqual(107);
  expect(Math.max(...afterKill)).toBeLessThanOrEqual(112);
  await fetchAll(witness, 1);
  expect(await totals()).toEqual(afterKill.map((total) => total + 1));
});
