import { describe, test } from "vitest";
import { buildWheel } from "../../lib/testing/distributions.js";
import { createSigstore } from "../support/sigstore.js";
import { SERVICES, startService } from "./service.js";

const file = buildWheel({ name: "demo", version: "1.0" });
const attestation = await (await createSigstore()).attest(file);
const publisher = { kind: "GitHub", repository: "acme/widgets", workflow: "release.yml" };

describe.each(SERVICES)("the integrity API of $service", ({ service }) => {
  const type = `application/vnd.${service}.integrity.v1+json`;

  async function setUp(options = {}) {
    const index = await startService(service, options);
    await index.publish(file);
    const bundle = { attestations: [attestation], publisher: { ...publisher, environment: null } };
    const attach = () =>
      index.registry.provenance.attach("demo", file.filename, {
        version: 1,
        attestation_bundles: [bundle],
      });
    return {
      index,
      attach,
      get: () => index.get(`/integrity/demo/1.0/${file.filename}/provenance`),
    };
  }

  test("2.3, 4.3, 7, 9.2: provenance is a 200, as JSON also without Accept", async () => {
    const { attach, get } = await setUp();
    await attach();
    const provenance = {
      version: 1,
      attestation_bundles: [
        { attestations: [attestation], publisher: { ...publisher, environment: "", claims: null } },
      ],
    };
    await get().expect(200, provenance).expect("Content-Type", type);
    for (const asked of [type, "application/vnd.pypi.integrity.v1+json"]) {
      await get().accept(asked).expect(200, provenance).expect("Content-Type", asked);
    }
  });

  test("7: access that the operators have disabled is a 403", async () => {
    const { index, attach, get } = await setUp();
    await attach();
    await index.registry.provenance.setEnabled(false);
    await get().expect(403);
    await index.registry.provenance.setEnabled(true);
    await get().expect(200);
  });

  test("7: a file without provenance is a 404", async () => {
    await (await setUp()).get().expect(404, /provenance/);
  });

  test("7: an Accept header that is not recognised is a 406", async () => {
    const { attach, get } = await setUp();
    await attach();
    await get().accept("text/html").expect(406);
    await get().accept(type.replace("v1", "v2")).expect(406);
  });

  test("5.3: closed reading closes it", async () => {
    const { index, attach, get } = await setUp({ access: { read: "authenticated" } });
    await attach();
    await get().expect(401);
    await get()
      .auth("__token__", await index.token("bob"))
      .expect(200);
  });
});
