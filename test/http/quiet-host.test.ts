import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { scratchFolder, SQLITE_CLIENT } from "../support/storages.js";

const HOST = fileURLToPath(new URL("quiet-host.js", import.meta.url));

test.each(["memory", SQLITE_CLIENT])(
  "on %s we print nothing, change nothing global, and let the process end without close()",
  async (client) => {
    // Killing it at the time-out fails the test. That is sooner than an idle pool would give up.
    const { stdout, stderr } = await promisify(execFile)(
      process.execPath,
      [HOST, client, scratchFolder()],
      { timeout: 25_000, env: {} },
    );

    const { statuses, before, after } = JSON.parse(stdout);
    expect(statuses).toEqual([200, 200, 200, 204, 400]);
    expect(after).toEqual(before);
    expect(stderr).toBe("");
  },
);
