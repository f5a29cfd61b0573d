import { createHash, randomBytes } from "node:crypto";
import { buffer, json, text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { testSource } from "../../../lib/testing/conformance/index.js";
import { buildSdist, buildWheel } from "../../../lib/testing/distributions.js";
import { sharedS3 } from "../../support/real/shared.js";
import { listedBucket, sha256 } from "./listed-bucket.js";

const s3 = await sharedS3();
const bucket = await s3.createBucket();

const wheel = (name: string, version = "1.0") => buildWheel({ name, version });
const under = (folder: string, file: ReturnType<typeof wheel>) => ({
  ...file,
  filename: `${folder}/${file.filename}`,
});

describe.each(["flat", "in folders"])("conformance, %s", (layout) => {
  let place: Awaited<ReturnType<typeof listedBucket>>;
  testSource(
    test,
    async (files) => {
      const laidOut = files.map((file) => (layout === "flat" ? file : under(file.project, file)));
      place = await listedBucket(s3, bucket, laidOut);
      return place.list();
    },
    { causeOutage: () => (place.proxy.fault = (request) => request.socket.destroy()) },
  );
});

test("shows digests, metadata and signatures, and the latest final release", async () => {
  const spec = { name: "Zope.Demo", version: "1.0", summary: "™ 中文", requiresPython: ">=3.9" };
  const built = buildWheel({ ...spec, dependencies: ["six"] });
  const signature = { filename: `${built.filename}.asc`, content: "signed" };
  const others = [buildSdist(spec), wheel("zope_demo", "0.9"), wheel("zope_demo", "2.0rc1")];
  const listing = (await listedBucket(s3, bucket, [built, signature, ...others])).list();

  const project = (await listing.getProject("zope-demo", { release: "1" }))!;
  expect(project.displayName).toBe("Zope.Demo");
  expect(project.latest).toMatchObject({ version: "1.0", summary: "™ 中文" });
  const file = project.files.find(({ filename }) => filename === built.filename)!;
  expect(file.requiresPython).toBe(">=3.9");
  expect(file.digests).toEqual({
    md5: createHash("md5").update(built.content).digest("hex"),
    sha256: sha256(built.content),
    blake2b_256: expect.stringMatching(/^[0-9a-f]{64}$/),
  });
  const metadata = await buffer((await listing.openBlob(file.coreMetadata!.key))!);
  expect(file.coreMetadata).toMatchObject({ size: metadata.length, sha256: sha256(metadata) });
  expect(await text((await listing.openBlob(file.signature!.key))!)).toBe("signed");
  const details = await json((await listing.openBlob(project.releases[0].details!.key))!);
  expect(details).toMatchObject({ ...spec, requiresDist: ["six"] });

  const sdist = project.files.find(({ packageType }) => packageType === "sdist")!;
  expect([sdist.coreMetadata, sdist.signature]).toEqual([undefined, undefined]);
});

test("goes by file names, and passes over whatever else the bucket holds", async () => {
  const torch = wheel("torch");
  const unrelated = ["README.md", "torch/index.html", "notes.zip", "x.whl", "a-1.0.tar.gz.asc"];
  const place = await listedBucket(s3, bucket, [
    under("a/b c", torch),
    under("copies", torch),
    under("torch", wheel("torchaudio")),
    under(".trash", wheel("thrown-away")),
    under("a-2", { ...buildSdist({ name: "a-2", version: "1" }), filename: "a-2-1.tar.gz" }),
    ...unrelated.map((filename) => ({ filename, content: "unrelated" })),
  ]);
  const listing = place.list();
  const names = (await listing.listProjects()).map(({ name }) => name);
  expect(names.sort()).toEqual(["a-2", "torch", "torchaudio"]);
  expect((await listing.getProject("torch"))!.files).toMatchObject([
    { filename: torch.filename, digests: { sha256: sha256(torch.content) } },
  ]);
});

test("reads a large wheel's metadata by ranges, and all of it only once", async () => {
  const large = buildWheel({ name: "large", version: "1", files: { data: randomBytes(2 ** 22) } });
  const place = await listedBucket(s3, bucket, [large]);
  const listing = place.list();
  const [first] = await Promise.all([listing.getProject("large"), listing.getProject("large")]);
  expect(first!.files[0].coreMetadata).toBeDefined();
  expect(first!.files[0].digests.sha256).toBe(sha256(large.content));
  const ranges = place.readsOf(large).map(({ headers }) => headers.range);
  expect(ranges.filter((range) => range === undefined)).toHaveLength(1);
  expect(ranges.length).toBeLessThanOrEqual(4);

  const requests = place.proxy.requests.length;
  expect(await listing.getProject("large")).toBe(first);
  expect(place.proxy.requests).toHaveLength(requests);
});

test("a broken file keeps its true digests, loses its metadata, and is reported", async () => {
  const good = wheel("demo");
  const broken = [
    { filename: "demo-2.0-py3-none-any.whl", content: Buffer.from("no zip") },
    { filename: "demo-3.0.tar.gz", content: Buffer.alloc(0) },
    { filename: "demo-4.0-py3-none-any.whl", content: good.content },
  ];
  const place = await listedBucket(s3, bucket, [good, ...broken]);
  const { files } = (await place.list().getProject("demo"))!;
  expect(files.map(({ digests }) => digests.sha256)).toEqual(
    [good, ...broken].map(({ content }) => sha256(content)),
  );
  expect(files.map((file) => Boolean(file.coreMetadata))).toEqual([true, false, false, false]);
  expect(place.errors).toHaveLength(3);
  for (const { filename } of broken) {
    expect(place.errors.join()).toContain(`${filename} is served without metadata`);
  }
});
