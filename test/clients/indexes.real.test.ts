import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { clientOf } from "../faults/client.js";
import { wheel } from "../registry/indexes/support.js";
import { runTool } from "../support/real/tools.js";
import { scratchFolder } from "../support/storages.js";
import {
  documentedOptions,
  startCompany,
  startPypi,
  startPytorch,
  STORAGES,
} from "./indexes-support.js";

const PYPI = "https://pypi.org/simple/";

describe.each(Object.keys(STORAGES))("pip and uv on %s", (storage) => {
  test("ten wheels go to dev, and reach main all at once", async () => {
    const heading = "Keep nightlies out of production";
    const company = await startCompany(storage, documentedOptions(heading));
    const ci = await company.runDocumented(heading, 0);
    await company.upload("dev", wheel("demo", "1.0"), ci);
    await company.run("promote", "demo", "1.0", "--from", "dev", "--to", "main");
    await company.run("delete", "demo", "1.0", "--index", "dev");

    const dist = scratchFolder();
    const tags = ["py3", ...Array.from({ length: 9 }, (_, minor) => `cp3${minor}`)];
    const wheels = tags.map((tag) => wheel("demo", "2.0", { tag: `${tag}-none-any` }));
    for (const { filename, content } of wheels) writeFileSync(join(dist, filename), content);
    const publish = (path) =>
      runTool("uv", ["publish", "--publish-url", company.url + path, "--token", ci, `${dist}/*`]);
    expect((await publish("/legacy/")).output).toContain("takes no uploads");
    expect(await publish("/indexes/dev/legacy/")).toMatchObject({ code: 0 });
    const path = "/indexes/dev/manage/projects/demo/releases/2.0/promote";
    expect((await clientOf(company.url, ci).json("POST", path, { to: "main" })).status).toBe(403);
    await company.expectInstalls("dev", "demo", ["demo-2.0"]);
    await company.expectInstalls("dev", "demo<2", ["demo-1.0"]);
    await company.expectInstalls("main", "demo", ["demo-1.0"]);

    const reader = clientOf((await company.serve()).url, ci);
    const counts = new Set();
    const poll = async () => {
      const { files } = (await reader.get("/simple/demo/")).body;
      return counts.add(files.filter(({ filename }) => filename.includes("2.0")).length);
    };
    await poll();
    let isDone = false;
    const promoting = company.runDocumented(heading, 1).finally(() => (isDone = true));
    while (!isDone) await poll();
    await promoting;
    expect([...(await poll())]).toEqual([0, 10]);

    await company.expectInstalls("main", "demo", ["demo-2.0"]);
    for (const file of wheels) await reader.expectWhole(file);
  });

  test("cpu and cuda each give their own torch, and never PyPI's", async () => {
    const pypi = await startPypi("torch 2.10", "numpy 2.0", "torchfix 1.0");
    const pytorch = await startPytorch("cpu", "cu128");
    const options = documentedOptions("PyTorch beside PyPI", {
      [PYPI]: { url: pypi.url },
      "https://download.pytorch.org/whl/cpu/": pytorch.optionsFor("cpu"),
      "https://download.pytorch.org/whl/cu128/": pytorch.optionsFor("cu128"),
    });
    const company = await startCompany(storage, options);
    const withTorch = (build) => ["numpy-2.0", `torch-2.9+${build}`, "torchfix-1.0"];

    await company.expectInstalls("cpu", "torch", withTorch("cpu"));
    pytorch.answerAll((request) => request.socket.destroy());
    await company.expectFails("cuda", "torch");
    await company.expectInstalls("cpu", "--no-deps torch", ["torch-2.9+cpu"]);
    pytorch.recover();
    await company.expectInstalls("cuda", "torch", withTorch("cu128"));
    expect(pypi.paths()).not.toContain("/simple/torch/");
  });

  test("a name in one index is private in all, an overlay's is not, and forget gives one back", async () => {
    const pypi = await startPypi("nightly 99", "numpy 1.9", "numpy 2.0", "requests 2.0");
    const options = documentedOptions("A patched fork of a public package", {
      [PYPI]: { url: pypi.url },
    });
    options.indexes.dev = { bases: ["main"] };
    const company = await startCompany(storage, options);
    const stranger = await company.token("eve", "--index", "main,patched");

    await company.upload("dev", wheel("nightly", "0.1"));
    await company.expectInstalls("dev", "nightly", ["nightly-0.1"]);
    for (const index of ["main", "patched"]) {
      await company.expectFails(index, "nightly");
      expect(await company.upload(index, wheel("nightly", "9"), stranger)).toBe(403);
    }
    expect(pypi.paths()).toEqual([]);

    await company.upload("patched", wheel("numpy", "2.0+acme1"));
    expect(await company.upload("main", wheel("requests", "0.1"), stranger)).toBe(200);
    await company.expectInstalls("patched", "numpy requests", ["numpy-2.0+acme1", "requests-0.1"]);
    await company.runDocumented("Private names", 0);
    await company.expectInstalls("patched", "numpy<2 requests", ["numpy-1.9", "requests-2.0"]);
    await company.expectInstalls("dev", "numpy requests", ["numpy-2.0", "requests-2.0"]);
    expect(await company.runDocumented("Private names", 1)).toMatch(/^main +http\S+ +yes /m);
  });

  test("what a closed index holds installs through an open one only with a token", async () => {
    const company = await startCompany(storage, documentedOptions("A closed index"), "public");
    await company.upload("main", wheel("shared", "1.0"));
    for (const name of ["shared", "secret"]) await company.upload("secret", wheel(name, "2.0"));

    await company.expectInstalls("team", "shared secret", ["secret-2.0", "shared-2.0"]);
    await company.expectInstalls("team", "shared", ["shared-1.0"], null);
    await company.expectFails("team", "secret", null);
  });
});
