import { expect, test } from "vitest";
import { startProxy, offerWheels } from "../registry/upstream/proxy.js";
import { osvRecord } from "../support/osv.js";
import { startService } from "./service.js";

test("over a bare source, a document is a 503 until its files have their digests", async () => {
  const uploadedAt = "2026-01-31T12:00:00.000000Z";
  const known = { md5: "0".repeat(32), sha256: "1".repeat(64), blake2b_256: "2".repeat(64) };
  const fileOf = (release, digests) => ({
    filename: `demo-${release}.tar.gz`,
    release,
    blob: release,
    size: 1,
    digests,
    packageType: "sdist",
    pythonVersion: "source",
    uploadedAt,
    yanked: release === "1" ? { reason: "Old" } : undefined,
  });
  let project = {
    name: "demo",
    displayName: "demo",
    serial: 1,
    size: 2,
    releases: ["1", "2"].map((key) => ({ key, version: key, createdAt: uploadedAt })),
    files: [fileOf("1", known), fileOf("2", { sha256: known.sha256 })],
  };
  const storage = {
    listProjects: async () => [project],
    getProject: async () => project,
    openBlob: async () => undefined,
  };
  const index = await startService("registry", { storage });

  for (const path of ["demo", "demo/2"]) {
    await index
      .get(`/pypi/${path}/json`)
      .expect(503, /demo-2\.tar\.gz/)
      .expect("Retry-After", "5");
  }
  const { body } = await index.get("/pypi/demo/1/json").expect(200);
  expect(body).toMatchObject({
    info: { yanked: true, yanked_reason: "Old" },
    ownership: { roles: [] },
  });

  project = { ...project, serial: 2, files: [fileOf("1", known), fileOf("2", known)] };
  await index.get("/pypi/demo/json").expect(200);
});

test("our own advisories join an upstream's, and win where the id is the same", async () => {
  const { fake, index } = await startProxy();
  offerWheels(fake, "demo", ["1.0"]);
  const vulnerabilities = ["A-1", "A-2"].map((id) => ({ id, summary: "Theirs", details: null }));
  const urls = [
    { filename: "demo-1.0-py3-none-any.whl", upload_time_iso_8601: "2008-06-09T16:50:19Z" },
  ];
  const document = { info: { name: "demo", version: "1.0" }, urls, vulnerabilities };
  fake.serve("/pypi/demo/1.0/json", "application/json", JSON.stringify(document));
  const read = async () => (await index.request.get("/pypi/demo/1.0/json").expect(200)).body;
  expect(await read()).toMatchObject({
    urls: [{ upload_time_iso_8601: "2008-06-09T16:50:19.000000Z" }],
    vulnerabilities: [{ summary: "Theirs" }, { summary: "Theirs" }],
  });

  await index.registry.advisories.import(osvRecord("A-2", "demo", { summary: "Ours" }));
  expect((await read()).vulnerabilities).toMatchObject([
    { id: "A-1", summary: "Theirs", details: "" },
    { id: "A-2", summary: "Ours" },
  ]);
});
