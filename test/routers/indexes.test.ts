import { expect, test } from "vitest";
import { namesOf, startIndexes, wheel } from "../registry/indexes/support.js";
import { bearer } from "../support/start-index.js";

const INDEXES = { main: { uploads: false }, dev: { bases: ["main"], volatile: true } };

test("a release goes to dev, is promoted, and outlives its deletion there", async () => {
  const { token, uploadTo, files, download, request, get, absoluteMount, registry } =
    await startIndexes(INDEXES);
  const [ci, manager] = [await token("ada", { indexes: ["dev"] }), await token("ada")];
  const wheels = ["cp311", "cp312"].map((tag) =>
    wheel("Demo", "1.0+x", { tag: `${tag}-none-any` }),
  );
  for (const file of wheels) await uploadTo("dev", ci, file).expect(200);
  expect(await files("main", "demo")).toBe(404);
  const { body } = await get("dev", "/pypi/demo/json").expect(200);
  expect(body.urls[0].url).toContain(`${absoluteMount}/indexes/dev/packages/demo/`);
  await get("dev", "/simple/Demo/").expect(301).expect("Location", "../demo/");

  const promote = (secret) =>
    request
      .post("/indexes/dev/manage/projects/demo/releases/1.0%2Bx/promote")
      .set(bearer(secret))
      .send({ to: "main" });
  await promote(ci).expect(403, /does not cover the index ..main/);
  const promotion = { project: "demo", version: "1.0+x", from: "dev", to: "main" };
  await promote(manager).expect(200, { ...promotion, files: namesOf(...wheels) });
  await promote(manager).expect(200, { ...promotion, files: [] });

  await request.delete("/indexes/dev/manage/projects/demo").set(bearer(ci)).expect(204);
  for (const index of ["main", "dev"]) {
    expect(await files(index, "demo")).toEqual(namesOf(...wheels));
    expect((await download(index, "demo", wheels[0].filename)).body).toEqual(wheels[0].content);
    await download(index, "demo", `${wheels[0].filename}.metadata`).expect(200);
  }
  expect(await registry.verify()).toMatchObject({ missing: [], damaged: [], unreferenced: [] });
  await request.get("/indexes/unknown/simple/").expect(404);
});
