import { describe, expect, test } from "vitest";
import { buildSdist, buildWheel } from "../../lib/testing/distributions.js";
import { sha256 } from "../support/start-index.js";
import { keysOf, SERVICES, startService } from "./service.js";

describe.each(SERVICES)("the index API of $service", ({ service, serialHeader }) => {
  const [html, json] = ["html", "json"].map(
    (form) => `application/vnd.${service}.simple.v1+${form}`,
  );
  const wheel = buildWheel({ name: "My.Demo", version: "1.0", requiresPython: ">=3.9" });
  const sdist = buildSdist({ name: "My.Demo", version: "2.0" });

  async function setUp(options = {}) {
    const index = await startService(service, options);
    await index.publish(wheel);
    await index.publish(sdist);
    await index.publish({ name: "other", version: "1" });
    const [demo, other] = (await index.registry.listProjects()).map(({ serial }) => serial);
    const pathOf = (link) =>
      new URL(link, `${index.url}/simple/my-demo/`).href.slice(index.url.length);
    return { index, serials: { demo, other }, pathOf };
  }

  test("2.7, 4.6, 7, 9.3: the project list as JSON", async () => {
    const { index, serials } = await setUp();
    expect(serials.other).toBeGreaterThan(serials.demo!);
    await index
      .get("/simple/")
      .accept(json)
      .expect("Content-Type", json)
      .expect(serialHeader, `${serials.other}`)
      .expect(200, {
        meta: { "_last-serial": serials.other, "api-version": "1.1" },
        projects: [
          { name: "My.Demo", "_last-serial": serials.demo },
          { name: "other", "_last-serial": serials.other },
        ],
      });
  });

  test("2.7, 4.6, 9.3: the project list as HTML, which is the default", async () => {
    const { index, serials } = await setUp();
    const { text, type } = await index
      .get("/simple/")
      .expect(200)
      .expect(serialHeader, `${serials.other}`);
    expect(type).toBe(html);
    expect(text).toContain(`<meta name="${service}:repository-version" content="1.1">`);
    expect(text).toMatch(/<title>.+<\/title>/);
    expect(text.match(/<a .*?<\/a>/g)).toEqual([
      `<a href="${index.mount}/simple/my-demo/">My.Demo</a>`,
      `<a href="${index.mount}/simple/other/">other</a>`,
    ]);
  });

  test("2.8, 4.7, 7: a project's files as JSON", async () => {
    const { index, serials, pathOf } = await setUp();
    await index.registry.yank("my-demo", "2.0");
    const serial = (await index.registry.getProject("my-demo"))!.serial;
    expect(serial).toBeGreaterThan(serials.other!);
    const { body } = await index
      .get("/simple/my-demo/")
      .accept(json)
      .expect(200)
      .expect("Content-Type", json)
      .expect(serialHeader, `${serial}`)
      .expect("ETag", /"/);

    expect(keysOf(body)).toBe("files meta name versions");
    expect(body).toMatchObject({
      meta: { "_last-serial": serial, "api-version": "1.1" },
      name: "my-demo",
      versions: ["1.0", "2.0"],
    });
    const metadata = {
      sha256: sha256((await index.get(`${pathOf(body.files[0].url)}.metadata`).expect(200)).body),
    };
    const entry = ({ filename, content }, rest) => ({
      filename,
      url: expect.stringContaining(filename),
      hashes: { sha256: sha256(content) },
      size: content.length,
      "upload-time": expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z$/),
      ...rest,
    });
    expect(body.files).toEqual([
      entry(wheel, {
        "requires-python": ">=3.9",
        yanked: false,
        "core-metadata": metadata,
        "data-dist-info-metadata": metadata,
      }),
      entry(sdist, {
        "requires-python": null,
        yanked: true,
        "core-metadata": false,
        "data-dist-info-metadata": false,
      }),
    ]);
  });

  test("2.8, 4.7 rules 2 and 3: a project's files as HTML, whose links match their hashes", async () => {
    const { index, serials, pathOf } = await setUp();
    const { text, type } = await index
      .get("/simple/my-demo/")
      .expect(200)
      .expect(serialHeader, `${serials.demo}`)
      .expect("ETag", /"/);
    expect(type).toBe(html);
    expect(text).toContain("<title>Links for my-demo</title>");
    expect(text).toContain("<h1>Links for my-demo</h1>");
    expect(text.trimEnd()).toMatch(new RegExp(`<!--SERIAL ${serials.demo}-->$`));

    const anchors = [...text.matchAll(/<a href="(.*?)#sha256=(\w+)"(.*?)>(.*?)<\/a><br ?\/?>/g)];
    expect(anchors.map((anchor) => anchor[4])).toEqual([wheel.filename, sdist.filename]);
    expect(anchors[0]![3]).toMatch(
      /^ data-requires-python="&gt;=3.9" data-dist-info-metadata="(sha256=\w{64})" data-core-metadata="\1"$/,
    );
    expect(anchors[1]![3]).toBe("");
    for (const [, link, digest] of anchors)
      expect(sha256((await index.get(pathOf(link)).expect(200)).body)).toBe(digest);
  });

  test("4.7 rule 1: letter case, dots, dashes and underscores do not matter", async () => {
    const { index } = await setUp();
    for (const name of ["My.Demo", "MY_DEMO", "my-_.demo"]) {
      await index
        .get(`/simple/${name}/`)
        .accept(json)
        .redirects(1)
        .expect(200, /"name":"my-demo"/);
    }
  });

  test("4.7 rule 4: a PGP signature is at the file's URL plus .asc, and is not linked", async () => {
    const { index } = await setUp();
    const signed = buildWheel({ name: "My.Demo", version: "3.0" });
    await index
      .upload(await index.token(), signed)
      .attach("gpg_signature", Buffer.from("signed"), `${signed.filename}.asc`)
      .expect(200);
    expect(
      (await index.get(`/packages/my-demo/${signed.filename}.asc`).expect(200)).body.toString(),
    ).toBe("signed");
    await index.get(`/packages/my-demo/${wheel.filename}.asc`).expect(404);
    expect((await index.get("/simple/my-demo/")).text).not.toContain(".asc");
  });

  test("beyond the spec: pip's media type gets the yank's reason, and version 1.4 its keys", async () => {
    const { index } = await setUp({ apiVersion: "1.4" });
    await index.registry.yank("my-demo", "1.0", "Broken");
    const page = async (type) =>
      (await index.get("/simple/my-demo/").accept(type).expect(200)).body;
    expect((await page(json)).files[0].yanked).toBe(service === "pypi" ? "Broken" : true);
    expect(await page("application/vnd.pypi.simple.v1+json")).toMatchObject({
      "project-status": { status: "active" },
      files: [{ yanked: "Broken", provenance: null }, { yanked: false }],
    });
  });
});
