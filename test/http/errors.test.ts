import { randomBytes } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { PassThrough } from "node:stream";
import { describe, expect, test, vi } from "vitest";
import { memoryAdapter } from "../../adapters/memory/index.js";
import { RegistryError } from "../../lib/index.js";
import { buildWheel } from "../../lib/testing/distributions.js";
import { PAIRING, PAIRINGS, startHost } from "./support.js";

const NEXT_WHEEL = buildWheel({ name: "demo", version: "2.0" });
/** Too large to be served from memory. */
const LARGE = buildWheel({ name: "large", version: "1", files: { noise: randomBytes(200_000) } });

const HOOKS = {
  authenticate: (hook) => ({ router: { authenticate: hook } }),
  authorize: (hook) => ({ access: { authorize: hook } }),
  resolveUser: (hook) => ({ access: { resolveUser: hook } }),
  beforePublish: (hook) => ({
    beforePublish: ({ version }) => (version === "2.0" ? hook() : undefined),
  }),
};

describe.each(PAIRINGS)(PAIRING, (pairing) => {
  const failingWith = (thrown) =>
    startHost(pairing, {
      router: { authenticate: () => Promise.reject(thrown) },
      after: (app) => app.use((_request, response) => response.send("the host's next route")),
    });

  test.each(Object.keys(HOOKS))("what %s throws goes to the host's handler", async (name) => {
    const failure = new Error("The directory is down.");
    const { request, upload, errors, logger, registry } = await startHost(
      pairing,
      HOOKS[name](() => Promise.reject(failure)),
    );

    const attempt = name === "authenticate" ? request.get("/python/simple/") : upload(NEXT_WHEEL);
    await attempt.expect(500, "the host's error page");

    expect(errors).toEqual([failure]);
    expect(logger.error.mock.calls[0][0].err).toBe(failure);
    expect((await registry.getProject("demo")).latestVersion).toBe("1.0");
  });

  test.each([undefined, null, "route", "router", new URIError("URI malformed")])(
    "a hook that throws %s is still a failure of the host's",
    async (thrown) => {
      const { request, errors } = await failingWith(thrown);

      await request.get("/python/simple/").expect(500, "the host's error page");

      expect(errors[0]).toBeInstanceOf(Error);
    },
  );

  test("a hook can refuse in our own form", async () => {
    const { request, errors } = await failingWith(new RegistryError("forbidden", "Use the VPN."));

    await request
      .get("/python/simple/")
      .expect(403, { code: "forbidden", message: "Use the VPN." });

    expect(errors).toEqual([]);
  });

  test.each([true, "alice", { name: "alice" }, { username: "" }, { username: 7 }])(
    "%j from authenticate is no principal, and the error says so",
    async (answer) => {
      const { request, errors } = await startHost(
        pairing,
        HOOKS.authenticate(() => answer),
      );

      await request.get("/python/simple/").expect(500);

      expect(errors[0].message).toMatch(/^authenticate must give .* username/);
    },
  );

  test("our own refusals never reach the host's handler", async () => {
    const { request, errors } = await startHost(pairing);

    await request.get("/python/simple/%zz/").expect(400, /percent-escape/);
    await request.get("/python/packages/demo/%E0%A4%A").expect(400, /percent-escape/);
    await request.get("/python/simple/unknown/").expect(404, /not_found/);

    expect(errors).toEqual([]);
  });

  describe("in the middle of a download", () => {
    async function startDownload() {
      const storage = memoryAdapter();
      const openBlob = vi.spyOn(storage, "openBlob");
      const host = await startHost(pairing, { storage });
      await host.registry.publish(LARGE);
      const blob = new PassThrough();
      blob.write("the first bytes");
      openBlob.mockResolvedValue(blob);
      const [response] = await once(
        http.get(`${host.origin}/python/packages/large/${LARGE.filename}`),
        "response",
      );
      return { ...host, blob, response: response.resume() };
    }

    test("a failure of storage cuts the connection", async () => {
      const { blob, response, errors } = await startDownload();

      blob.destroy(new Error("The disk is gone."));

      await expect(once(response, "end")).rejects.toThrow("aborted");
      expect(errors).toEqual([]);
    });

    test("a client that leaves ends the read, and is no error", async () => {
      const { blob, response, logger } = await startDownload();

      response.destroy();

      await vi.waitFor(() => expect(blob.destroyed).toBe(true));
      expect(logger.error).not.toHaveBeenCalled();
    });
  });
});
