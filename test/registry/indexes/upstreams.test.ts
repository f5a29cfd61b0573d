import { expect, test } from "vitest";
import { passTime, startFakeIndex } from "../upstream/fake-index.js";
import { startIndexes } from "./support.js";

const file = (name, version) => `${name}-${version}-py3-none-any.whl`;
const fail = (status) => (_, response) => response.writeHead(status).end();

async function start(first = {}) {
  const [torch, pypi] = [await startFakeIndex(), await startFakeIndex()];
  torch.offer("torch", [{ filename: file("torch", "2.0+cpu") }]);
  for (const name of ["torch", "numpy"]) pypi.offer(name, [{ filename: file(name, "3.0") }]);
  const cpu = { bases: ["main"], upstream: [{ url: torch.url, ...first }] };
  return { torch, pypi, ...(await startIndexes({ cpu }, { upstream: [{ url: pypi.url }] })) };
}

test("the first upstream that has a name owns it, in each index apart", async () => {
  const { files, download, pypi } = await start();
  expect(await files("cpu", "torch")).toEqual([file("torch", "2.0+cpu")]);
  expect(pypi.paths()).toEqual([]);
  expect(await files("main", "torch")).toEqual([file("torch", "3.0")]);
  expect(await files("cpu", "numpy")).toEqual([file("numpy", "3.0")]);
  await download("cpu", "torch", file("torch", "2.0+cpu")).expect(200);
  await download("cpu", "torch", file("torch", "3.0")).expect(404);
  await download("main", "torch", file("torch", "2.0+cpu")).expect(404);
});

test.each([403, 429, 500, 503])("a %i from the first never leads to the second", async (status) => {
  const { files, torch, pypi, registry } = await start();
  torch.answerAll(fail(status));
  expect(await files("cpu", "torch")).toBe(502);
  const { places } = await registry.index("cpu").explain("torch");
  expect(places.at(-1).reason).toContain("an earlier upstream failed");
  expect(pypi.paths()).toEqual([]);
});

test("an upstream that does not admit a name is not asked, so its outage does not matter", async () => {
  const { files, torch, registry } = await start({ allow: ["torch*"] });
  torch.answerAll(fail(500));
  expect([await files("cpu", "numpy"), torch.paths()]).toEqual([[file("numpy", "3.0")], []]);
  expect((await registry.index("cpu").explain("numpy")).places[2].reason).toContain("allow list");
});

test("an earlier upstream's absence is believed for as long as its pages are", async () => {
  const { files, torch, download } = await start({ notFoundStatuses: [403] });
  torch.routes.set("/simple/numpy/", fail(403));
  await files("cpu", "numpy");
  await download("cpu", "numpy", file("numpy", "3.0")).expect(200);
  expect(torch.paths()).toEqual(["/simple/numpy/"]);

  torch.offer("numpy", [{ filename: file("numpy", "1.0") }]);
  passTime(301_000);
  expect(await files("cpu", "numpy")).toEqual([file("numpy", "1.0")]);
});
