import { expect, test } from "vitest";
import { integrityRouter } from "../../lib/index.js";
import { provenanceSchema } from "../../lib/schemas/provenance.js";
import { validator } from "../../lib/schemas/validate.js";
import { buildWheel } from "../../lib/testing/distributions.js";
import { createSigstore } from "../support/sigstore.js";
import { bearer, startIndex } from "../support/start-index.js";

const wheel = buildWheel({ name: "My.Widgets", version: "1.0+cpu" });
const sigstore = await createSigstore();
const attestation = await sigstore.attest(wheel);
const PUBLISHER = { kind: "GitHub", repository: "acme/widgets", workflow: "release.yml" };
const PATH = `/integrity/my-widgets/1.0+cpu/${wheel.filename}/provenance`;

async function attached(options = {}) {
  const index = await startIndex(options);
  await index.publish(wheel);
  await index.registry.provenance.attach("my-widgets", wheel.filename, {
    version: 1,
    attestation_bundles: [
      { attestations: [attestation], publisher: { ...PUBLISHER, environment: null } },
    ],
  });
  return index;
}

test("an upload's attestations are verified, served, and linked from the simple page", async () => {
  const integrity = { trustedRoot: sigstore.trustedRoot };
  const index = await startIndex({ integrity, apiVersion: "1.4" });
  const token = await index.token("alice");
  const fields = { attestations: JSON.stringify([attestation]) };
  const refused = await index.upload(token, wheel, fields).expect(400);
  expect(refused.body.code).toBe("invalid_attestation");

  const alice = index.registry.as({ username: "alice" });
  await alice.publishers.add("my-widgets", { ...PUBLISHER, kind: "github" });
  await index.upload(token, wheel, fields).expect(200);
  const [{ provenance: link }] = (await index.simple("my-widgets")).body.files;
  expect(link.startsWith(index.absoluteMount)).toBe(true);
  const { body, headers } = await index.request
    .get(link.slice(index.absoluteMount.length))
    .expect(200);
  expect(validator(provenanceSchema)(body)).toMatchObject({ ok: true });
  expect(body).toEqual({
    version: 1,
    attestation_bundles: [
      { attestations: [attestation], publisher: { ...PUBLISHER, environment: "", claims: null } },
    ],
  });
  expect(headers["x-provenance-verified"]).toBe("true");
});

test("mounted alone, it answers in the JSON type asked for, and 406 for any other", async () => {
  const { request } = await attached({ routers: [integrityRouter] });
  const own = "application/vnd.registry.integrity.v1+json";
  const first = await request.get(PATH).expect(200).expect("Content-Type", own);
  expect(first.headers["x-provenance-verified"]).toBe("false");
  await request.get(PATH).set("If-None-Match", first.headers.etag).expect(304);
  await request.get(PATH).accept("*/*").expect("Content-Type", own);
  for (const type of ["application/vnd.pypi.integrity.v1+json", "application/json"]) {
    await request.get(PATH).accept(type).expect(200).expect("Content-Type", type);
  }
  for (const type of ["text/html", "application/vnd.registry.integrity.v2+json"]) {
    await request.get(PATH).accept(type).expect(406);
  }
});

test("a name and version may have any spelling, but must be the file's", async () => {
  const index = await attached();
  const plain = await index.publish({ name: "My.Widgets", version: "2.0" });
  const get = (path) => index.request.get(`/integrity/${path}/provenance`);
  await get(`MY_widgets/1.0.0%2Bcpu/${wheel.filename}`).expect(200);
  await get(`my-widgets/2.0/${wheel.filename}`).expect(404);
  await get(`my-widgets/nonsense/${wheel.filename}`).expect(404);
  await get(`other/1.0+cpu/${wheel.filename}`).expect(404);
  const { body } = await get(`my-widgets/2.0/${plain.filename}`).expect(404);
  expect(body.message).toContain("has no provenance");
  await index.registry.deleteFile("my-widgets", wheel.filename);
  await index.request.get(PATH).expect(404);
});

test("it is closed with reading, and an operator can switch it off and on", async () => {
  const index = await attached({ access: { read: "authenticated" } });
  const reader = bearer(await index.token("bob"));
  await index.request.get(PATH).expect(401);
  const { headers } = await index.request.get(PATH).set(reader).expect(200);
  expect(headers["cache-control"]).toContain("private");
  await index.registry.provenance.setEnabled(false);
  await index.request.get(PATH).set(reader).set("If-None-Match", headers.etag).expect(403);
  await index.registry.provenance.setEnabled(true);
  await index.request.get(PATH).set(reader).expect(200);
});
