import compression from "compression";
import session from "express-session";
import helmet from "helmet";
import { describe, expect, test } from "vitest";
import { buildWheel } from "../../lib/testing/distributions.js";
import { bearer, PIP_ACCEPT, sha256 } from "../support/start-index.js";
import { PAIRING, PAIRINGS, startHost, WHEEL, WHEEL_PATH } from "./support.js";

const YANK = "/python/manage/projects/demo/releases/1.0/yank";

describe.each(PAIRINGS)(PAIRING, (pairing) => {
  describe("behind compression", () => {
    const before = (app) => app.use(compression({ threshold: 0, filter: () => true }));

    test("files keep their bytes, length, ranges and digest", async () => {
      const { request } = await startHost(pairing, { before });
      const download = () => request.get(WHEEL_PATH).set("Accept-Encoding", "gzip, br");
      const tag = `"${sha256(WHEEL.content)}"`;

      const whole = await download().expect(200).expect("ETag", tag);
      const part = await download().set({ Range: "bytes=10-1209", "If-Range": tag }).expect(206);
      const head = await request.head(WHEEL_PATH).expect(200);
      await download().set({ Range: "bytes=0-9", "If-Range": '"another"' }).expect(200);

      expect(whole.body).toEqual(WHEEL.content);
      expect(part.body).toEqual(WHEEL.content.subarray(10, 1210));
      for (const { headers } of [whole, part]) expect(headers["content-encoding"]).toBeUndefined();
      expect([whole, head, part].map(({ headers }) => Number(headers["content-length"]))).toEqual([
        WHEEL.content.length,
        WHEEL.content.length,
        1200,
      ]);
    });

    test("pages are compressed once, and each form has a weak ETag of its own", async () => {
      const { request } = await startHost(pairing, { before });
      const page = () => request.get("/python/simple/demo/");

      const html = await page().accept("text/html").expect("Content-Encoding", "gzip");
      const json = await page().accept(PIP_ACCEPT).expect("Vary", "Accept, Accept-Encoding");
      await request
        .get("/python/")
        .expect("Content-Encoding", "gzip")
        .expect(/^<!doctype/i);

      expect(json.body.name).toBe("demo");
      expect(html.headers.etag).toMatch(/^W\//);
      await page().accept("text/html").set("If-None-Match", html.headers.etag).expect(304);
      await page().accept(PIP_ACCEPT).set("If-None-Match", html.headers.etag).expect(200);
    });
  });

  test("the host's headers stay, and its Vary is added to", async () => {
    const before = (app) =>
      app.use((_request, response, next) => {
        response.set({ Vary: "Origin", "X-Request-Id": "7", "Cache-Control": "max-age=600" });
        next();
      });
    const { request } = await startHost(pairing, { before });

    await request
      .get("/python/simple/")
      .expect("Vary", "Origin, Accept, Accept-Encoding")
      .expect("X-Request-Id", "7")
      .expect("Cache-Control", "no-cache");
  });

  test.each(["/", "/project/demo/", "/stats/", "/project/unknown/"])(
    "the page %s needs nothing that helmet forbids",
    async (path) => {
      const { request, origin } = await startHost(pairing, {
        before: (app) => app.use(helmet()).get("/own", (_request, response) => response.end()),
      });
      const policy = (await request.get("/own")).headers["content-security-policy"];

      const { text } = await request
        .get(`/python${path}`)
        .expect("Content-Security-Policy", policy);

      expect(text).not.toMatch(/<script|<style|\sstyle=|\son\w+=/);
      const sheet = new URL(
        /rel="stylesheet" href="(.*?)"/.exec(text)[1],
        `${origin}/python${path}`,
      );
      expect(sheet.origin).toBe(origin);
      await request
        .get(sheet.pathname)
        .expect(200)
        .expect("Content-Type", /^text\/css/);
    },
  );

  describe("with sessions", () => {
    const sessions = () => session({ secret: "test", resave: false, saveUninitialized: true });

    async function signedIn() {
      const host = await startHost(pairing, {
        access: { read: "authenticated" },
        router: { authenticate: (request) => request.session.user },
        before: (app) =>
          app.use(sessions()).get("/login", (request, response) => {
            request.session.user = { username: "alice" };
            response.end();
          }),
      });
      const Cookie = (await host.request.get("/login")).headers["set-cookie"][0].split(";")[0];
      return { ...host, Cookie };
    }

    test("mounted first, installers meet no session, login page or CSRF check", async () => {
      const { request, upload } = await startHost(pairing, {
        access: { read: "authenticated" },
        after: (app) => app.use(sessions(), (_request, response) => response.redirect("/login")),
      });

      const refused = await request.get("/python/simple/").expect("WWW-Authenticate", /^Basic /);
      const uploaded = await upload(buildWheel({ name: "demo", version: "2.0" })).expect(200);

      expect(refused.status).toBe(401);
      for (const { headers } of [refused, uploaded]) expect(headers["set-cookie"]).toBeUndefined();
      await request.get("/python/other").expect(302);
    });

    test("a session reads, privately", async () => {
      const { request, Cookie } = await signedIn();

      await request.get("/python/project/demo/").expect(401);
      await request
        .get("/python/project/demo/")
        .set({ Cookie })
        .expect(200)
        .expect("Cache-Control", /^private/);
    });

    test("what a browser adds by itself never writes for another site", async () => {
      const { request, Cookie, token, registry } = await signedIn();
      const elsewhere = { Origin: "https://elsewhere.example", "Sec-Fetch-Site": "cross-site" };
      const hidden = { Origin: "null", "Sec-Fetch-Site": "same-site" };

      await request
        .put(YANK)
        .set({ Cookie })
        .expect(401, /Authorization header/);
      await request.put(YANK).set(elsewhere).set({ Cookie }).expect(401);
      await request.put(YANK).set(elsewhere).auth("__token__", token).expect(403);
      await request.put(YANK).set(hidden).set({ Cookie }).auth("proxy", "password").expect(403);

      expect((await registry.getProject("demo")).releases[0].yanked).toBe(false);
    });

    test("the host's own script writes by sending an Authorization header", async () => {
      const { request, Cookie, token } = await signedIn();
      const ownPage = { Origin: "null", "Sec-Fetch-Site": "same-origin" };

      await request.put(YANK).set(ownPage).set({ Cookie, Authorization: "Session" }).expect(204);
      await request.put(YANK).set("Origin", "https://ui.example").set(bearer(token)).expect(204);
    });
  });

  test("the host's settings change no answer", async () => {
    const before = (app) =>
      app
        .set("json spaces", 2)
        .set("json replacer", () => "replaced")
        .set("json escape", true)
        .set("etag", false)
        .set("query parser", () => ({ format: "text/html", limit: { nested: 1 } }));
    const { request, token } = await startHost(pairing, { before });
    const json = "application/vnd.pypi.simple.v1+json";

    const page = await request.get(`/python/simple/demo/?format=${json}`).expect("ETag", /./);
    const journal = await request
      .get("/python/manage/journal?project=demo&limit=1")
      .set(bearer(token));
    const refusal = await request.get("/python/simple/unknown/");

    expect(page.headers["content-type"]).toBe(json);
    expect([page.body.name, journal.body.length, refusal.body.code]).toEqual([
      "demo",
      1,
      "not_found",
    ]);
    for (const { text, body } of [page, journal, refusal]) expect(text).toBe(JSON.stringify(body));
  });
});
