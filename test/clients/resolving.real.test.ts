import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { buildWheel } from "../../lib/testing/distributions.js";
import { documented, oldPip, startClosedIndex, succeeds, workspace } from "./support.js";

let index;
let token;
const publish = (spec) => index.registry.publish(buildWheel(spec));
const downloads = () => index.requests.filter((line) => line.startsWith("GET /python/packages/"));

beforeAll(async () => {
  index = await startClosedIndex();
  token = await index.token("ada");
  await publish({ name: "base", version: "1.0" });
  await publish({ name: "picky", version: "1.0", dependencies: ["base==1.0"] });
  await publish({ name: "picky", version: "2.0", dependencies: ["base>=2"] });
  await publish({ name: "modern", version: "1.0", requiresPython: ">=3.7,<4" });
  await publish({ name: "modern", version: "2.0", requiresPython: ">=3.99" });
  await publish({ name: "faulty", version: "1.0" });
  await publish({ name: "faulty", version: "1.1" });
  await index.registry.yank("faulty", "1.1", 'Loses "data" & <more>');
});
afterAll(() => index.dispose());
beforeEach(() => void (index.requests.length = 0));

async function install(commands, requirements) {
  const user = await workspace();
  const run = user.run(commands.replace("acme-app", requirements), index, token);
  return { ...(await succeeds(run)), installed: await user.installed() };
}

test("pip resolves from .metadata, and never downloads the wheel that it rejects", async () => {
  const { installed } = await install(documented("Install with pip"), "picky");
  expect(installed).toEqual(["base-1.0", "picky-1.0"]);
  const rejected = "GET /python/packages/picky/picky-2.0-py3-none-any.whl";
  expect(downloads()).toContain(`${rejected}.metadata`);
  expect(downloads()).not.toContain(rejected);
});

describe.each([
  ["pip", documented("Install with pip")],
  ["pip 23.0", oldPip() + documented("Install with pip")],
])("%s", (_client, commands) => {
  test("passes over a yanked release and one for another Python, by the page alone", async () => {
    const { installed } = await install(commands, "modern faulty");
    expect(installed).toEqual(["faulty-1.0", "modern-1.0"]);
    expect(downloads().join()).not.toMatch(/modern-2\.0|faulty-1\.1/);
  });

  test("installs a yanked release that is pinned, and shows the reason", async () => {
    const { installed, stderr } = await install(commands, "faulty==1.1");
    expect(installed).toEqual(["faulty-1.1"]);
    expect(stderr).toContain('Reason for being yanked: Loses "data" & <more>');
  });
});

test("uv --exclude-newer resolves as of a moment", async () => {
  await publish({ name: "dated", version: "1.0" });
  await sleep(10);
  const moment = new Date().toISOString();
  await sleep(10);
  await publish({ name: "dated", version: "2.0" });
  const commands = documented("Install with uv");
  expect((await install(commands, `dated --exclude-newer ${moment}`)).installed).toEqual([
    "dated-1.0",
  ]);
  expect((await install(commands, "dated")).installed).toEqual(["dated-2.0"]);
});

test("uv publish --check-url sends no second upload", async () => {
  const user = await workspace([buildWheel({ name: "once", version: "1.0" })]);
  const uploads = () => index.requests.filter((line) => line.startsWith("POST "));
  await succeeds(user.run(documented("Skip what is there with uv"), index, token));
  expect(uploads()).toEqual(["POST /python/legacy/"]);
  const { stderr } = await succeeds(
    user.run(documented("Skip what is there with uv"), index, token),
  );
  expect(stderr).toContain("already exists, skipping");
  expect(uploads()).toHaveLength(1);
});
