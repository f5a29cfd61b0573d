import { expect, test } from "vitest";
import { buildWheel } from "../../lib/testing/distributions.js";
import { sharedPostgres } from "../support/real/shared.js";
import { bearer, formFor } from "../support/start-index.js";
import { scratchFolder } from "../support/storages.js";
import { runExample } from "./run-example.js";

test("tenants: each has its own names, files and tokens", async () => {
  const DATABASE_URL = await (await sharedPostgres()).createDatabase();
  const { request, output } = await runExample("tenants.js", {
    DATABASE_URL,
    DATA: scratchFolder(),
  });
  const tenants = [...output().matchAll(/of (\w+): (\S+)/g)].map(([, name, token]) => ({
    mount: `/tenants/${name}`,
    auth: bearer(token),
    file: buildWheel({ name: "demo", version: "1.0", summary: name }),
  }));
  expect(tenants).toHaveLength(2);
  for (const { mount, auth, file } of tenants) {
    const upload = request.post(`${mount}/legacy/`).set(auth).field(formFor(file));
    await upload.attach("content", file.content, file.filename).expect(200);
  }
  for (const { mount, auth, file } of tenants) {
    await request
      .get(`${mount}/packages/demo/${file.filename}`)
      .set(auth)
      .expect(200, file.content);
  }
  await request.get(`${tenants[0].mount}/simple/`).set(tenants[1].auth).expect(401);
  await request.get("/tenants/nobody/simple/").expect(404);
});
