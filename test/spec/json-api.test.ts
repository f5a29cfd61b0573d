import { createHash } from "node:crypto";
import { blake2b } from "hash-wasm";
import { describe, expect, test } from "vitest";
import { buildSdist, buildWheel } from "../../lib/testing/distributions.js";
import { osvRecord } from "../support/osv.js";
import { sha256 } from "../support/start-index.js";
import { keysOf, SERVICES, startService } from "./service.js";

describe.each(SERVICES)("the JSON API of $service", ({ service }) => {
  async function setUp() {
    const index = await startService(service, { baseUrl: "https://example.com" });
    const token = await index.token();
    const upload = (file, fields = {}) => index.upload(token, file, fields).expect(200);
    const read = async (path) =>
      (
        await index
          .get(`/${service}/${path}/json`)
          .accept("application/json")
          .expect(200)
          .expect("Content-Type", "application/json")
      ).body;
    return { index, upload, read };
  }

  const EMPTY_INFO = {
    author: "",
    author_email: "",
    bugtrack_url: null,
    classifiers: [],
    description: "",
    description_content_type: "",
    docs_url: null,
    download_url: "",
    downloads: { last_day: -1, last_month: -1, last_week: -1 },
    dynamic: [],
    home_page: "",
    keywords: "",
    license: "",
    license_expression: null,
    license_files: null,
    maintainer: "",
    maintainer_email: "",
    name: "demo",
    package_url: "https://example.com/project/demo/",
    platform: null,
    project_url: "https://example.com/project/demo/",
    project_urls: {},
    provides_extra: [],
    release_url: "https://example.com/project/demo/1.0/",
    requires_dist: [],
    requires_python: null,
    summary: "",
    version: "1.0",
    yanked: false,
    yanked_reason: null,
  };

  test("2.9, 4.8, 4.9, 7, 9.4: every key, with its stated type when there is no value", async () => {
    const { index, upload, read } = await setUp();
    const { filename, content } = buildSdist({ name: "demo", version: "1.0" });
    await upload({ filename, content });
    const md5 = createHash("md5").update(content).digest("hex");
    const { releases, ...project } = await read("demo");
    expect(project).toEqual({
      info: EMPTY_INFO,
      last_serial: (await index.registry.getProject("demo"))!.serial,
      ownership: { organization: null, roles: [{ role: "Owner", user: "alice" }] },
      urls: [
        {
          comment_text: "",
          "core-metadata": false,
          digests: { blake2b_256: await blake2b(content, 256), md5, sha256: sha256(content) },
          downloads: -1,
          filename,
          has_sig: false,
          md5_digest: md5,
          packagetype: "sdist",
          python_version: "source",
          requires_python: null,
          size: content.length,
          upload_time: project.urls[0].upload_time_iso_8601.split(".")[0],
          upload_time_iso_8601: expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z$/),
          url: `https://example.com/packages/demo/${filename}`,
          yanked: false,
          yanked_reason: null,
        },
      ],
      vulnerabilities: [],
    });
    expect(releases).toEqual({ "1.0": project.urls });
    expect(await read("demo/1.0")).toEqual(project);
    await index.get("/pypi/demo/1.0.0/json").expect(200, project);
  });

  test("2.9: metadata is what the first upload's form said", async () => {
    const { index, upload, read } = await setUp();
    const plain = {
      author: "Zoë",
      author_email: "zoe@example.com",
      classifiers: ["Private :: Do Not Upload", "Typing :: Typed"],
      description: "# Demo\n\n™ 中文",
      description_content_type: "text/markdown",
      download_url: "https://example.com/get",
      dynamic: ["Summary"],
      home_page: "https://example.com/old",
      keywords: "one, two",
      license_expression: "MIT",
      maintainer: "Max",
      maintainer_email: "max@example.com",
      provides_extra: ["fast"],
      requires_dist: ["other>=1; extra == 'fast'"],
      requires_python: ">=3.9",
      summary: "From the form",
    };
    const project_urls = ["Home-page, https://example.com/new", "Source, https://example.com/a,b"];
    const more = {
      metadata_version: "2.4",
      license_file: ["LICENSE"],
      platform: ["any", "linux"],
      project_urls,
      comment: "Hi",
    };
    await upload(buildWheel({ name: "demo", version: "1.0", summary: "From the file" }), {
      ...plain,
      ...more,
    });
    await upload(buildSdist({ name: "demo", version: "1.0" }), {
      summary: "Later",
      license: "BSD",
    });

    const { info, urls } = await read("demo");
    expect(info).toEqual({
      ...EMPTY_INFO,
      ...plain,
      license_files: ["LICENSE"],
      platform: "any",
      project_urls: {
        "Home-page": "https://example.com/new",
        Source: "https://example.com/a,b",
        Download: "https://example.com/get",
      },
    });
    const metadata = (await index.get(`/packages/demo/${urls[0].filename}.metadata`)).body;
    expect(urls).toMatchObject([
      {
        packagetype: "bdist_wheel",
        python_version: "py3",
        comment_text: "Hi",
        requires_python: ">=3.9",
        "core-metadata": { sha256: sha256(metadata) },
      },
      { packagetype: "sdist", comment_text: "" },
    ]);
  });

  test("2.9, 3, 4.8: the latest release is the highest that is not yanked, finals first", async () => {
    const { index, read } = await setUp();
    for (const version of ["1.10", "2.0rc1", "1.9", "3.0.dev1"])
      await index.publish({ name: "demo", version });
    for (const version of ["1.10", "1.9", "3.0.dev1", "2.0rc1"]) {
      const { info, urls } = await read("demo");
      expect([info, ...urls]).toMatchObject([
        { version, yanked: false },
        { filename: expect.stringContaining(version) },
      ]);
      await index.registry.yank("demo", version, version === "1.10" ? "Broken" : undefined);
    }
    const { info, urls, releases } = await read("demo");
    expect([info, ...urls]).toMatchObject([
      { version: "1.10", yanked: true, yanked_reason: "Broken" },
      { yanked: true, yanked_reason: "Broken" },
    ]);
    expect(keysOf(releases)).toBe("1.10 1.9 2.0rc1 3.0.dev1");
    expect(releases["1.9"]).toMatchObject([{ yanked: true, yanked_reason: null }]);
  });

  test("2.9: a release without files is an empty list", async () => {
    const { index, read } = await setUp();
    const { filename } = await index.publish({ name: "demo", version: "1.0" });
    await index.registry.deleteFile("demo", filename);
    expect(await read("demo")).toMatchObject({
      info: { version: "1.0", yanked: false },
      urls: [],
      releases: { "1.0": [] },
    });
  });

  test("2.9, 3, 4.8, 4.9: vulnerabilities are those of the release shown, withdrawn ones too", async () => {
    const { index, read } = await setUp();
    const withdrawn = "2026-02-01T00:00:00Z";
    await index.registry.advisories.import([
      osvRecord("A-1", "demo", { aliases: ["CVE-1"], summary: "Short", details: "Long" }),
      osvRecord("A-2", "demo", { events: [{ introduced: "2.0" }], withdrawn }),
    ]);
    for (const version of ["1.0", "2.0"]) await index.publish({ name: "demo", version });
    const report = (id) => ({ id, link: `https://osv.dev/vulnerability/${id}`, source: "osv" });
    expect((await read("demo/1.0")).vulnerabilities).toEqual([
      {
        ...report("A-1"),
        aliases: ["CVE-1"],
        summary: "Short",
        details: "Long",
        fixed_in: ["2.0"],
        withdrawn: null,
      },
    ]);
    expect((await read("demo")).vulnerabilities).toEqual([
      { ...report("A-2"), aliases: [], summary: "", details: "", fixed_in: [], withdrawn },
    ]);
  });

  test("2.9: owners come before maintainers, each in alphabetical order", async () => {
    const { index, read } = await setUp();
    await index.publish({ name: "demo", version: "1.0" }, "Zed");
    const grants = { Bob: "Maintainer", mia: "Owner", adam: "Maintainer" };
    for (const [user, role] of Object.entries(grants))
      await index.registry.setRole("demo", user, role);
    await index.registry.setOrganization("demo", "acme");
    const { organization, roles } = (await read("demo")).ownership;
    expect(organization).toBe("acme");
    expect(roles.map(({ role, user }) => `${role} ${user}`)).toEqual([
      "Owner mia",
      "Owner Zed",
      "Maintainer adam",
      "Maintainer Bob",
    ]);
  });
});
