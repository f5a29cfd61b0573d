import { once } from "node:events";
import { connect } from "node:net";
import supertest from "supertest";
import { expect, onTestFinished, test } from "vitest";
import { buildSdist, buildWheel, startTestIndex } from "../../lib/testing/index.js";
import { formFor } from "../support/start-index.js";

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

test("a wrong option rejects with its name", async () => {
  await expect(startTestIndex({ port: 80 })).rejects.toThrow("port is not known");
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
