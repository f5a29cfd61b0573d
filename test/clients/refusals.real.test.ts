import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { buildWheel } from "../../lib/testing/distributions.js";
import { documented, startClosedIndex, succeeds, workspace } from "./support.js";

const MiB = 1024 ** 2;
const taken = buildWheel({ name: "taken", version: "1.0" });
const huge = buildWheel({
  name: "huge",
  version: "1.0",
  files: { "huge/weights.bin": randomBytes(40 * MiB) },
});

let index;
beforeAll(async () => {
  index = await startClosedIndex({ limits: { fileBytes: MiB } });
  await index.registry.as({ username: "ada" }).publish(taken);
});
afterAll(() => index.dispose());

describe.each(["twine", "uv", "Poetry"])("%s", (client) => {
  async function upload(file, user) {
    const folder = await workspace([file]);
    return folder.run(documented(`Publish with ${client}`), index, await index.token(user));
  }

  async function expectRefusal(file, user, status, sentence) {
    const before = await index.registry.listProjects();
    const { code, output } = await upload(file, user);
    expect(code).not.toBe(0);
    // Clients wrap long lines.
    expect(output.replace(/\s+/g, " ")).toContain(sentence);
    expect(output).toMatch(new RegExp(`\\b${status}\\b`));
    expect(await index.registry.listProjects()).toEqual(before);
  }

  test("shows why a user may not publish", async () => {
    const file = buildWheel({ name: "taken", version: "2.0" });
    const refusal = await index.registry
      .as({ username: "eve" })
      .publish(file)
      .catch((error) => error);
    expect(refusal.code).toBe("forbidden");
    await expectRefusal(file, "eve", 403, refusal.message);
  });

  test("shows that a file exists with other contents", async () => {
    const file = buildWheel({ name: "taken", version: "1.0", summary: "Changed" });
    const sentence = `File already exists: ${file.filename} was published with other contents. Publish a new version.`;
    await expectRefusal(file, "ada", 400, sentence);
  });

  test("shows the limit for a file far over it, not a reset connection", async () => {
    expect(huge.content.length).toBeGreaterThan(40 * MiB);
    await expectRefusal(huge, "ada", 413, `this index takes at most ${MiB} bytes a file`);
  });

  test("succeeds in sending the same file again", async () => {
    await succeeds(upload(taken, "ada"));
  });
});
