import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { bearer } from "../support/start-index.js";
import { PAIRING, PAIRINGS, startHost, WHEEL_PATH } from "./support.js";

const FORWARDED = {
  "X-Forwarded-Proto": "https",
  "X-Forwarded-Host": "public.example:8443, inner",
};

/** Sends a path as it is, where a URL parser would escape it. */
async function rawGet(origin, path, headers = {}) {
  const [response] = await once(http.get(origin, { path, headers }), "response");
  return { status: response.statusCode, text: await text(response) };
}

const fileUrl = async (request, headers = {}) =>
  (await request.get("/python/pypi/demo/json").set(headers).expect(200)).body.urls[0].url;

describe.each(PAIRINGS)(PAIRING, (pairing) => {
  test("the router is of the major that this pairing names", async () => {
    const { app, router } = await startHost(pairing);

    // Express 5 dropped `app.del`, and its layers have matchers instead of a regexp.
    expect("del" in app).toBe(pairing.host === 4);
    expect("regexp" in router.stack[0]).toBe(pairing.ours === 4);
  });

  test("client-chosen mount text stays text, and never reaches another client", async () => {
    const { origin } = await startHost(pairing, { mount: "/:team" });

    for (const path of ["/simple/", "/simple/demo/", "/", "/project/demo/", "/stats/"]) {
      const odd = await rawGet(origin, `/"'><odd>${path}`, { Accept: "text/html" });
      const plain = await rawGet(origin, `/blue${path}`, { Accept: "text/html" });

      expect([odd.status, plain.status]).toEqual([200, 200]);
      expect(odd.text).not.toContain("<odd");
      expect(plain.text).not.toContain("odd&");
    }
    for (const team of ["red", "blue"]) {
      const list = await rawGet(origin, `/${team}/simple/`);
      const document = JSON.parse((await rawGet(origin, `/${team}/pypi/demo/json`)).text);
      expect(list.text).toContain(`href="/${team}/simple/demo/"`);
      expect(document.urls[0].url).toContain(`${origin}/${team}/packages/`);
    }
  });

  test("a client's Host is used for that client alone", async () => {
    const { request, origin } = await startHost(pairing);
    const odd = { Host: 'odd.example:81"><odd>' };

    expect(await fileUrl(request, { Host: "one.example:81" })).toBe(
      `http://one.example:81${WHEEL_PATH}`,
    );
    expect(await fileUrl(request)).toBe(`${origin}${WHEEL_PATH}`);
    for (const path of ["/python/", "/python/project/demo/"]) {
      expect((await rawGet(origin, path, odd)).text).not.toContain("<odd");
      expect((await rawGet(origin, path)).text).not.toContain("odd.example");
    }
    expect((await rawGet(origin, "/python/simple/demo/", odd)).text).not.toContain("odd");
  });

  test.each([
    [false, undefined],
    ["10.0.0.0/8", undefined],
    ["loopback", "https://public.example:8443"],
    [1, "https://public.example:8443"],
  ])("forwarded headers follow the host's trust proxy of %j", async (trust, expected) => {
    const before = (app) => app.set("trust proxy", trust);
    const { request, origin, app } = await startHost(pairing, { before });

    expect(await fileUrl(request, FORWARDED)).toBe(`${expected ?? origin}${WHEEL_PATH}`);
    expect(app.get("trust proxy")).toBe(trust);
  });

  test("baseUrl wins over all that a request says", async () => {
    const { request } = await startHost(pairing, {
      baseUrl: "https://ignored.example",
      router: { baseUrl: "https://pypi.example/python/" },
      before: (app) => app.set("trust proxy", true),
    });

    expect(await fileUrl(request, FORWARDED)).toBe(`https://pypi.example${WHEEL_PATH}`);
    await request
      .get("/python/simple/Demo")
      .expect("Location", "https://pypi.example/python/simple/demo/");
  });

  test.each([true, false])("with strict routing %j, pages get their slash", async (isStrict) => {
    const before = (app) => app.set("strict routing", isStrict);
    const { request, origin } = await startHost(pairing, { before });

    for (const [from, to] of Object.entries({
      "": "/",
      "/simple": "/simple/",
      "/simple/demo": "/simple/demo/",
      "/simple/DEMO/": "/simple/demo/",
      "/project/Demo": "/project/demo/",
      "/project/demo/1.0.0": "/project/demo/1.0/",
      "/stats": "/stats/",
      "/pypi/demo/json/": "/pypi/demo/json",
    })) {
      const { headers } = await request.get(`/python${from}?a[b]=c+d/`).expect(301);

      expect(headers.location).not.toMatch(/^(\/|http)/);
      expect(new URL(headers.location, `${origin}/python${from}`).href).toBe(
        `${origin}/python${to}?a[b]=c+d/`,
      );
      await request.get(`/python${to}`).expect(200);
    }
  });

  test("requests that are not ours go on, untouched and unauthenticated", async () => {
    const seen = [];
    const { request } = await startHost(pairing, {
      access: { read: "authenticated" },
      router: { authenticate: (request) => void seen.push(request.url) },
      after: (app) =>
        app.use((request, response) =>
          response.json({ url: request.url, headers: response.getHeaderNames() }),
        ),
    });

    for (const [method, path] of [
      ["get", "/python/docs?x=1"],
      ["get", "/python/docs/%zz"],
      ["get", "/python/simple/demo/more/"],
      ["get", "/python/Simple/"],
      ["get", "/python/manage/users"],
      ["get", "/python/legacy/"],
      ["post", "/python/simple/"],
      ["post", "/python/"],
      ["options", "/python/docs"],
      ["get", "/pythonic/simple/"],
    ]) {
      await request[method](path)
        .set(bearer("the-host's-own"))
        .expect(200, { url: path, headers: ["x-powered-by"] });
    }
    expect(seen).toEqual([]);
  });

  test("the app and its requests are left as the host made them", async () => {
    const user = { username: "alice" };
    let settings, finished;
    const { app, request, token } = await startHost(pairing, {
      router: { authenticate: (request) => request.user },
      before(app) {
        app.use((request, response, next) => {
          request.user = user;
          finished = once(response, "close").then(() => ({ request, response }));
          next();
        });
        settings = { ...app.settings };
      },
    });

    await request.post("/python/manage/tokens").set(bearer(token)).send({}).expect(201);

    const after = await finished;
    expect(after.request.user).toBe(user);
    expect(after.request.body).toBeUndefined();
    expect({ ...after.response.locals }).toEqual({});
    expect({ ...app.settings }).toEqual(settings);
    expect({ ...app.engines }).toEqual({});
  });
});
