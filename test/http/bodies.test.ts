import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { buildWheel } from "../../lib/testing/distributions.js";
import { startPartner } from "../support/partner.js";
import { bearer } from "../support/start-index.js";
import { PAIRING, PAIRINGS, startHost } from "./support.js";

const ANY = { type: "*/*" };
const NEXT_WHEEL = buildWheel({ name: "demo", version: "2.0" });

const keeping = (convert) => ({
  verify: (request, _response, bytes) => (request.rawBody = convert(bytes)),
});
const drain = (request, _response, next) => request.resume().once("end", next);
const tap = (request, _response, next) => {
  request.on("data", () => {});
  next();
};
const takeFirstBytes = (request, _response, next) =>
  request.once("readable", () => {
    request.read(10);
    next();
  });

/** Parsers that leave the body's bytes to be had. */
const KEEP_BYTES = {
  "no parser": () => [],
  "express.raw": (express) => [express.raw(ANY)],
  "a Buffer in rawBody": (express) => [express.json({ ...ANY, ...keeping((bytes) => bytes) })],
  "a string in rawBody": (express) => [express.json({ ...ANY, ...keeping(String) })],
  "a parser of other types": (express) => [express.urlencoded({ extended: true })],
};
const LOSE_BYTES = {
  "express.json": (express) => [express.json()],
  "express.json for every type": (express) => [express.json(ANY)],
  "express.text": (express) => [express.text(ANY)],
};

describe.each(PAIRINGS)(PAIRING, (pairing) => {
  const hostWith = (layers, options) =>
    startHost(pairing, {
      before: (app, express) => layers(express).forEach((layer) => app.use(layer)),
      ...options,
    });
  const yank = ({ request, token }) =>
    request.put("/python/manage/projects/demo/releases/1.0/yank").set(bearer(token));

  async function disclose(layers) {
    const partner = await startPartner();
    const host = await hostWith(layers, { secrets: { partners: [partner.options] } });
    // The spacing would not survive being parsed and serialised again.
    const body = `[ {"token":  "${host.token}", "type": "pypi_api_token", "url": "https://é.example"} ]`;
    const response = await host.request
      .post("/python/_/secrets/disclose-token")
      .set(partner.headers(body))
      .send(body);
    return { ...host, response, tokensLeft: (await host.registry.tokens.list()).length };
  }

  test.each(Object.entries({ ...KEEP_BYTES, ...LOSE_BYTES }))(
    "JSON bodies are read and checked behind %s",
    async (_, layers) => {
      const host = await hostWith(layers);

      await yank(host).expect(204);
      await yank(host).type("json").send("").expect(204);
      await yank(host).type("json").send("{}\r\n").expect(204);
      await yank(host)
        .send({ reason: 5 })
        .expect(400, /reason/);
      await yank(host).send({ reason: "cassé" }).expect(204);
      await host.request
        .post("/python/danger-api/projects/demo/observations")
        .set(bearer(host.token))
        .type("application/vnd.pypi.api-v0-danger+json")
        .send('{"kind": "is_spam", "summary": "Adverts"}')
        .expect(202);

      expect((await host.registry.getProject("demo")).releases[0].yankedReason).toBe("cassé");
    },
  );

  test.each(Object.entries(KEEP_BYTES))(
    "a signed body is verified behind %s",
    async (_, layers) => {
      const { response, tokensLeft } = await disclose(layers);

      expect([response.status, tokensLeft]).toEqual([204, 0]);
    },
  );

  test.each(Object.entries(LOSE_BYTES))(
    "a signed body behind %s is a logged set-up error",
    async (_, layers) => {
      const { response, tokensLeft, logger } = await disclose(layers);

      expect([response.status, response.body.code, tokensLeft]).toEqual([500, "host_setup", 1]);
      expect(logger.error.mock.calls[0][0].err.message).toMatch(/before the parser.*rawBody/);
    },
  );

  test.each([drain, takeFirstBytes])("a body lost to %o is not taken for none", async (layer) => {
    const { request, token, registry } = await hostWith((express) => [
      express.urlencoded({ extended: false }),
      layer,
    ]);

    await request
      .post("/python/manage/tokens")
      .set(bearer(token))
      .send({ readOnly: true })
      .expect(500, /host_setup/);

    expect(await registry.tokens.list()).toHaveLength(1);
  });

  test.each([
    ["express.raw", (express) => [express.raw(ANY)]],
    ["a layer that reads some of it", () => [takeFirstBytes]],
  ])("an upload consumed by %s is a set-up error", async (_, layers) => {
    const { upload, registry } = await hostWith(layers);

    await upload(NEXT_WHEEL).expect(500, /host_setup/);

    expect((await registry.getProject("demo")).latestVersion).toBe("1.0");
  });

  test("a layer that only watches the body loses none of it to a slow hook", async () => {
    const resolveUser = (username) => setTimeout(20, { username });
    const host = await hostWith(() => [tap], { access: { resolveUser } });

    await yank(host).send({ reason: "watched" }).expect(204);
    await host.upload(NEXT_WHEEL).expect(200);

    expect((await host.registry.getProject("demo")).releases[0].yankedReason).toBe("watched");
  });

  test("the host's parser, mounted first, answers for what it refuses", async () => {
    const host = await hostWith((express) => [express.json()]);

    await yank(host).type("json").send("{").expect(400, "the host's error page");
    await yank(host)
      .send({ reason: "x".repeat(200_000) })
      .expect(413, "the host's error page");
  });

  test("mounted before the host's parser, we answer, and leave it the host's bodies", async () => {
    const host = await startHost(pairing, {
      after: (app, express) =>
        app.post("/python/echo", express.json(), (request, response) =>
          response.json(request.body),
        ),
    });

    await yank(host)
      .type("json")
      .send("{")
      .expect(400, /invalid_request/);
    await host.request.post("/python/echo").send({ a: 1 }).expect(200, { a: 1 });
  });

  test.each([KEEP_BYTES["no parser"], KEEP_BYTES["express.raw"], LOSE_BYTES["express.json"]])(
    "our size limit holds whoever reads the body (%#)",
    async (layers) => {
      const host = await hostWith(layers, { limits: { jsonBytes: 50 } });

      await yank(host)
        .send({ reason: "x".repeat(50) })
        .expect(413, /limits.jsonBytes/);
    },
  );
});
