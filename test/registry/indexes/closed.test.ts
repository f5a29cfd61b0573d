import { expect, test } from "vitest";
import { TABLE } from "../../routers/access-table-rows.js";
import { bearer, PIP_ACCEPT } from "../../support/start-index.js";
import { startFakeIndex } from "../upstream/fake-index.js";
import { offerWheels } from "../upstream/proxy.js";
import { namesOf, startIndexes, wheel } from "./support.js";

const READS = TABLE.filter(({ route }) => route.startsWith("GET ") && !route.includes(":id"));
const PUBLIC = wheel("shared", "1.0");

/** Every read of the index `open`, about a secret project, a secret version and a closed upstream's project. */
async function everyAnswer({ request }, token) {
  const answers = {};
  for (const [project, version] of [
    ["secret", "1.0"],
    ["shared", "2.0"],
    ["vendor", "1.0"],
  ]) {
    const values = { project, version, filename: wheel(project, version).filename };
    const paths = READS.map(({ route }) =>
      route.slice(4).replace(/:(\w+)/g, (_, name) => values[name]),
    );
    const queries = [
      `/?q=${project}`,
      `/manage/journal?project=${project}`,
      `/manage/downloads?project=${project}`,
    ];
    for (const path of [...paths, ...queries].filter((each) => !(each in answers))) {
      const answer = await request.get(`/indexes/open${path}`).set({
        Accept: `${PIP_ACCEPT}, application/json`,
        Host: "localhost",
        ...(token && bearer(token)),
      });
      const { etag, "x-pypi-last-serial": serial } = answer.headers;
      answers[path] = { status: answer.status, text: answer.text, etag, serial };
    }
  }
  // It says when the caller's own token was used.
  delete answers["/manage/tokens"];
  return answers;
}

const CLOSURES = {
  "by access.read": { closed: { access: { read: "authenticated" } }, options: {} },
  "by authorize": {
    user: "shared-owner",
    options: {
      access: {
        authorize: (who, _, { index }) =>
          index === "closed" && who?.username !== "insider" ? false : undefined,
      },
    },
  },
};

test.each(Object.entries(CLOSURES))(
  "a base that is closed %s leaks nothing through an index that inherits from it",
  async (_, { closed, options, user }) => {
    const vendor = await startFakeIndex();
    const started = await startIndexes(
      { closed: { ...closed, upstream: { url: vendor.url } }, open: { bases: ["closed"] } },
      { ...options, downloads: true },
    );
    const { as, files, token, page, registry } = started;
    await as("open", "shared-owner").publish(PUBLIC);
    await registry.index("open").setRole("shared", "insider", "Maintainer");
    const [outsider, insider] = [user && (await token(user)), await token("insider")];
    const before = await everyAnswer(started, outsider);

    const secrets = [wheel("secret", "1.0"), wheel("shared", "2.0")];
    for (const file of secrets) await as("closed", "insider").publish(file);
    await as("closed", "insider").publish(wheel("gone", "1.0"));
    await as("closed", "insider").deleteProject("gone");
    offerWheels(vendor, "vendor", ["1.0"]);
    // The insider fills every cache first.
    await everyAnswer(started, insider);
    expect(await files("open", "shared", insider)).toEqual(namesOf(PUBLIC, secrets[1]));
    expect(await files("open", "vendor", insider)).toHaveLength(1);

    expect(await everyAnswer(started, outsider)).toEqual(before);
    await page("open", "shared", outsider).expect("Cache-Control", /private/);
  },
);

test("a closed index is not named to who cannot enter it", async () => {
  const indexes = { hush: { access: { read: "authenticated" } }, open: { bases: ["hush"] } };
  const { get, token } = await startIndexes(indexes);
  await get("open", "/", await token()).expect(200, /Inherits from hush/);
  for (const index of ["main", "open"]) expect((await get(index, "/")).text).not.toContain("hush");
  await get("hush", "/simple/").expect(401);
});

test("an index can be open while the rest are closed", async () => {
  const indexes = { open: { access: { read: "public" } }, dev: {} };
  const { page } = await startIndexes(indexes, { access: { read: "authenticated" } });
  const statuses = ["main", "dev", "open"].map(async (index) => (await page(index)).status);
  expect(await Promise.all(statuses)).toEqual([401, 401, 200]);
});
