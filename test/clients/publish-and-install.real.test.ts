import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import path from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { buildSdist, buildWheel } from "../../lib/testing/distributions.js";
import { debianWheel } from "../support/real/tools.js";
import { documented, oldPip, startClosedIndex, succeeds, workspace } from "./support.js";

const real = ["pip", "setuptools", "wheel"].map((project) => {
  const file = debianWheel(project);
  const [, version] = path.basename(file).split("-");
  return { project, version, filename: path.basename(file), content: readFileSync(file) };
});
const [pipPin, ...pins] = real.map(({ project, version }) => `${project}==${version}`);
const files = [
  ...real,
  { project: "acme-lib", ...buildSdist({ name: "acme-lib", version: "1.0" }) },
  {
    project: "acme-app",
    ...buildWheel({ name: "acme-app", version: "2.0", dependencies: ["acme-lib>=1", ...pins] }),
  },
];
const everything = [
  "acme_app-2.0",
  "acme_lib-1.0",
  ...real.map(({ project, version }) => `${project}-${version}`),
];

async function expectStored(index, expected) {
  for (const { project, filename, content } of expected) {
    const sha256 = createHash("sha256").update(content).digest("hex");
    expect(await index.registry.getProject(project)).toMatchObject({
      roles: [{ user: "ada", role: "Owner" }],
      releases: [{ files: [{ filename, sha256 }] }],
    });
  }
}

describe.each(["twine", "uv", "Poetry"])("%s", (client) => {
  test("publishes real wheels, an sdist, and a wheel that depends on them", async () => {
    const index = await startClosedIndex();
    try {
      const token = await index.token("ada");
      // Poetry publishes one project at a time.
      for (const batch of client === "Poetry" ? files.map((file) => [file]) : [files]) {
        const user = await workspace(batch);
        await succeeds(user.run(documented(`Publish with ${client}`), index, token));
      }
      await expectStored(index, files);
    } finally {
      await index.dispose();
    }
  });
});

describe("one index that all three have published to", () => {
  let index;
  let reader;
  beforeAll(async () => {
    index = await startClosedIndex();
    reader = (await index.registry.tokens.create({ user: "bob", readOnly: true })).token;
  });
  afterAll(() => index.dispose());

  test("takes files from each", async () => {
    const [pip, setuptools, wheel, sdist, app] = files;
    const batches = { twine: [pip, sdist], uv: [setuptools, app], Poetry: [wheel] };
    const token = await index.token("ada");
    for (const [client, batch] of Object.entries(batches)) {
      const user = await workspace(batch);
      await succeeds(user.run(documented(`Publish with ${client}`), index, token));
    }
    await expectStored(index, files);
  });

  describe.each(["at first", "after a restart"])("%s", (moment) => {
    beforeAll(() => (moment === "at first" ? undefined : index.restart()));

    test.each([
      ["pip", documented("Install with pip")],
      ["pip 23.0", oldPip() + documented("Install with pip")],
      ["uv pip", documented("Install with uv")],
      ["uv add", documented("Add to a uv project")],
      ["Poetry", documented("Install with Poetry")],
      ["PDM", documented("Install with PDM")],
    ])("%s installs them", async (client, commands) => {
      // uv 0.12 cannot unpack Debian's wheel of pip from any HTTP server: it wrongly finds bytes
      // after the end of the zip.
      const withPip = !client.startsWith("uv");
      const script = withPip ? commands.replace("acme-app", `acme-app ${pipPin}`) : commands;
      const user = await workspace();
      await succeeds(user.run(script, index, reader, { VIRTUALENV_NO_SEED: "1" }));
      expect(await user.installed()).toEqual(
        everything.filter((name) => withPip || !name.startsWith("pip-")),
      );
      expect(readFileSync(path.join(user.cwd, "pyproject.toml"), "utf8")).not.toContain(reader);
    });
  });

  test("gives pip nothing without a good token", async () => {
    const user = await workspace();
    const { code, output } = await user.run(
      documented("Install with pip").replace("pip install", "pip install -vv"),
      index,
      "wrong",
    );
    expect(code).toBe(1);
    expect(output).toContain("No matching distribution found");
    expect(output).toContain("401 Client Error");
  });
});
