import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { expect, test, vi } from "vitest";
import { memoryAdapter } from "../../../adapters/memory/index.js";
import { loadSettings } from "../../../lib/cli/settings.js";
import { createRegistry } from "../../../lib/index.js";
import { scratchFolder } from "../../support/storages.js";
import { DAY_MS, firstKey, openSource, passTime, readAll, startFakeIndex } from "./fake-index.js";

const filename = "demo-1.0.tar.gz";
const basic = (pair: string) => `Basic ${Buffer.from(pair).toString("base64")}`;

async function startGuarded(status = 401) {
  const index = Object.assign(await startFakeIndex(), { accepts: "" });
  index.offer("demo", [{ filename }]);
  index.answerAll((request, response) => {
    if (request.headers.authorization !== index.accepts) return response.writeHead(status).end();
    const route = index.routes.get(request.url!);
    return route ? route(request, response) : response.writeHead(404).end();
  });
  return index;
}

test.each([401, 403])("a function is called again after a %i, once for all", async (status) => {
  const index = await startGuarded(status);
  let password = "first";
  const credentials = vi.fn(async () => ({ username: "aws", password }));
  const source = openSource({ ...index, credentials });
  index.accepts = basic("aws:first");
  const key = await firstKey(source);

  password = "second";
  index.accepts = basic("aws:second");
  const [file] = await Promise.all([readAll(source, key), source.getProject("a")]);

  expect(String(file)).toBe(filename);
  expect(credentials).toHaveBeenCalledTimes(2);
});

test("credentials are renewed in time for an index that never says 401", async () => {
  const index = await startGuarded(404);
  let token = "first";
  const source = openSource({ ...index, credentials: () => ({ token }) });
  await source.getProject("other");
  [token, index.accepts] = ["second", "Bearer second"];
  passTime(DAY_MS);

  expect(await source.getProject("demo")).toBeDefined();
});

test.each([
  [{}, (secret) => `Bearer ${secret}`],
  [{ username: "aws" }, (secret) => basic(`aws:${secret}`)],
])("a file is read again, however it was saved, with %j", async (options, header) => {
  const index = await startGuarded();
  const credentialsFile = join(scratchFolder(), "secret");
  const source = openSource({ ...index, ...options, credentialsFile });
  await expect(source.getProject("demo")).rejects.toThrow(
    "credentialsFile cannot be read (ENOENT)",
  );
  writeFileSync(credentialsFile, "first\nline");
  await expect(source.getProject("demo")).rejects.toThrow("must hold one line");

  writeFileSync(credentialsFile, "first\n");
  index.accepts = header("first");
  const key = await firstKey(source);
  writeFileSync(credentialsFile, "\uFEFFsecond\r\n\r\n");
  index.accepts = header("second");

  expect(String(await readAll(source, key))).toBe(filename);
});

test.each([
  [() => Promise.reject(new Error("hunter2 has expired")), "upstream.credentials threw Error"],
  [() => "hunter2", "upstream.credentials gave neither"],
  [() => ({ token: "hunter2" }), "answered 401 for demo: check the credentials"],
  [() => new Promise(() => undefined), "took longer"],
])("a function that fails is named, and no secret is: %#", async (credentials, message) => {
  const timeoutSeconds = message === "took longer" ? 0.05 : 10;
  const source = openSource({ ...(await startGuarded()), credentials, timeoutSeconds });

  const error = await source.getProject("demo").catch((error) => error);

  expect(error.message).toContain(message);
  expect(inspect(error)).not.toContain("hunter2");
});

test.each([
  [{ credentials: "secret" }, "upstream.credentials must be a function"],
  [{ credentials() {}, token: "t" }, "upstream.credentials cannot go with"],
  [{ credentialsFile: "f", token: "t" }, "upstream.credentialsFile cannot go with"],
  [{ fileHosts: ["https://blob*.example"] }, "upstream.fileHosts[0] may have * only"],
])("%j is refused at the start", (options, message) => {
  const upstream = { url: "https://index.example/", ...options };

  expect(() => createRegistry({ storage: memoryAdapter(), upstream })).toThrow(message);
});

test("a config file's secret lies beside it, and neither it nor the cache goes to another index", async () => {
  const folder = scratchFolder();
  const [config, url] = [join(folder, "index.json"), "https://a.example/simple/"];
  const upstream = { url, credentialsFile: "secret", originalUrl: "https://old.example/simple/" };
  writeFileSync(config, JSON.stringify({ upstream }));
  const merged = async (url) => (await loadSettings({ config, upstream: [url] })).options.upstream;

  expect(await merged(url)).toEqual({ ...upstream, credentialsFile: join(folder, "secret") });
  expect(await merged("https://b.example/")).toEqual({ url: "https://b.example/" });
});
