import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import supertest from "supertest";
import ts from "typescript";
import { expect, onTestFinished, test, vi } from "vitest";
import { memoryAdapter } from "../../adapters/memory/index.js";
import { buildSdist, buildWheel, startTestIndex } from "../../lib/testing/index.js";
import { freePort } from "../support/real/ports.js";
import { formFor } from "../support/start-index.js";
import { scratchFolder } from "../support/storages.js";

async function start(options) {
  const index = await startTestIndex(options);
  onTestFinished(index.close);
  return index;
}

test("what is published from code or uploaded with its token is served to anyone", async () => {
  const { indexUrl, uploadUrl, token, publish, registry } = await start();
  const [wheel, sdist] = [buildWheel, buildSdist].map((build) =>
    build({ name: "demo", version: "1" }),
  );

  await publish(wheel);
  await supertest(uploadUrl)
    .post("")
    .auth("__token__", token)
    .field(formFor(sdist))
    .attach("content", sdist.content, sdist.filename)
    .expect(200);

  const { text } = await supertest(indexUrl).get("demo/").expect(200);
  for (const { filename } of [wheel, sdist]) expect(text).toContain(filename);
  expect((await registry.getProject("demo")).roles).toEqual([{ user: "tester", role: "Owner" }]);
});

test("two indexes share nothing, and each takes the registry's options", async () => {
  const [open, closed] = await Promise.all([start(), start({ access: { read: "authenticated" } })]);
  await open.publish(buildWheel({ name: "demo", version: "1" }));
  const page = () => supertest(closed.indexUrl).get("demo/");

  await page().expect(401);
  await page().auth("__token__", open.token).expect(401);
  await page().auth("__token__", closed.token).expect(404);
});

test.each([
  [{ prot: 80 }, "prot is not known"],
  [{ port: "8080" }, "port must be"],
  [{ port: 65_536 }, "port must be"],
  [{ middleware: [undefined] }, "middleware must be a function"],
  [{ authenticate: "basic" }, "authenticate must be a function"],
])("the wrong option %j rejects with its name", async (options, message) => {
  await expect(startTestIndex(options)).rejects.toThrow(message);
});

test("middleware comes first, and requests has what it did too, in order of arrival", async () => {
  const cut = (request, _response, next) =>
    request.path === "/cut" ? request.socket.destroy() : next();
  const fail = (request, response, next) =>
    request.get("X-Fail") ? response.sendStatus(502) : next();
  const { url, requests, publish } = await start({ middleware: [cut, fail] });
  await publish(buildWheel({ name: "demo", version: "1" }));

  await supertest(url).get("/simple/demo/?format=a%20b").set("X-Fail", "yes").expect(502);
  await expect(supertest(url).get("/cut")).rejects.toThrow("socket hang up");
  await supertest(url).head("/simple/demo/").expect(200);
  expect(requests).toMatchObject([
    {
      method: "GET",
      path: "/simple/demo/",
      search: "?format=a%20b",
      headers: { "x-fail": "yes" },
      status: 502,
    },
    { method: "GET", path: "/cut", status: undefined },
    { method: "HEAD", path: "/simple/demo/", search: "", status: 200 },
  ]);

  requests.length = 0;
  await supertest(url).get("/nothing").expect(404);
  expect(requests).toMatchObject([{ path: "/nothing", status: 404 }]);
});

test("authenticate lets in a login of the test's own, beside the token", async () => {
  const authenticate = (request) =>
    request.get("Authorization") === `Basic ${btoa("ada:secret")}` ? { username: "ada" } : null;
  const { indexUrl, token } = await start({ authenticate, access: { read: "authenticated" } });

  await supertest(indexUrl).get("").auth("ada", "wrong").expect(401);
  await supertest(indexUrl).get("").auth("ada", "secret").expect(200);
  await supertest(indexUrl).get("").auth("__token__", token).expect(200);
});

test("a port in use is refused with nothing left open, and is free once its index is disposed", async () => {
  const port = await freePort();
  {
    await using first = await startTestIndex({ port });
    expect(first.url).toBe(`http://127.0.0.1:${port}`);
    const storage = { ...memoryAdapter(), close: vi.fn() };
    await expect(startTestIndex({ port, storage })).rejects.toThrow("EADDRINUSE");
    expect(storage.close).toHaveBeenCalled();
  }
  await supertest((await start({ port })).indexUrl)
    .get("")
    .expect(200);
});

test.each([
  ["lacks", [], ".close"],
  ["has", ["esnext.disposable"], "[Symbol.asyncDispose]"],
])("its type compiles for a user whose lib %s disposables", (_has, moreLibs, member) => {
  // Its imports are left out, because Node's own types would declare the symbol.
  const built = readFileSync(
    new URL("../../dist/lib/testing/test-index.d.ts", import.meta.url),
    "utf8",
  );
  const file = join(scratchFolder(), "user.ts");
  writeFileSync(
    file,
    `${built.replace(/^import .*\{(.*)\}.*/gm, (_line, names) => names.replace(/(?:type )?(\w+),?/g, "type $1<T = any> = any;"))}
    declare const index: TestIndex;
    const closed: Promise<void> = index${member}();`,
  );
  const libs = ["es2015", ...moreLibs];
  const options = {
    strict: true,
    types: [],
    skipLibCheck: true,
    lib: libs.map((name) => `lib.${name}.d.ts`),
  };
  const program = ts.createProgram([file], options);
  const errors = ts.getPreEmitDiagnostics(program, program.getSourceFile(file));
  expect(errors.map(({ messageText }) => messageText)).toEqual([]);
});

test("closing drops a request that is under way, frees the port, and can be repeated", async () => {
  const { url, close } = await start();
  const { hostname, port } = new URL(url);
  const client = connect(Number(port), hostname).on("error", () => {});
  const dropped = new Promise((resolve) => client.once("close", resolve));
  client.write("POST /legacy/ HTTP/1.1\r\nHost: test\r\nContent-Length: 100\r\n\r\n");
  await once(client, "data");

  await close();

  await dropped;
  await expect(supertest(url).get("/")).rejects.toThrow("ECONNREFUSED");
  await close();
});
