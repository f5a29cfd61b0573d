import { readdirSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { buildWheel } from "../../lib/testing/distributions.js";
import { send } from "../faults/client.js";
import { deploy } from "../faults/deployment.js";
import { FORM_TYPE, formOf } from "../faults/forms.js";
import { mountOf } from "../registry/indexes/support.js";
import { startFakeIndex } from "../registry/upstream/fake-index.js";
import { sharedPostgres, sharedS3 } from "../support/real/shared.js";
import { runTool } from "../support/real/tools.js";
import { bearer, sha256 } from "../support/start-index.js";
import { scratchFolder } from "../support/storages.js";

const MANUAL = readFileSync(new URL("../../docs/indexes.md", import.meta.url), "utf8");

/** The blocks in one language under a heading of docs/indexes.md. */
function blocksUnder(heading, language) {
  const section = MANUAL.split(/^#+ /m).find((text) => text.startsWith(`${heading}\n`));
  const blocks = section.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs"));
  return [...blocks].map(([, text]) => text);
}

/** The options under a heading, with each upstream changed to a stand-in by its URL. */
export function documentedOptions(heading, standIns = {}) {
  return JSON.parse(blocksUnder(heading, "json")[0], (_, value) =>
    value?.url ? { ...value, ...(standIns[value.url] ?? expect.unreachable(value.url)) } : value,
  );
}

export const STORAGES = {
  SQLite: async () => ({}),
  async "PostgreSQL and S3"() {
    const s3 = await sharedS3();
    const database = await (await sharedPostgres()).createDatabase();
    const flags = ["--database", database, "--files", `s3://${await s3.createBucket()}/index`];
    return { flags, env: s3.env };
  },
};

/** `serve` with these options, and what an operator, a publisher and installers do with it. */
export async function startCompany(storage, config, read = "authenticated") {
  const deployment = deploy({ ...(await STORAGES[storage]()), config });
  const { url } = await deployment.serve({ read });
  const operator = await deployment.token("root", "--operator");

  /** The `.dist-info` names that a client installs, or else what it said. */
  async function installWith(client, index, wanted, token) {
    const target = scratchFolder();
    const origin = token ? url.replace("//", `//__token__:${token}@`) : url;
    const command =
      client === "uv" ? ["pip", "install"] : ["install", "--no-compile", "--retries", "0"];
    const args = ["--index-url", `${origin}${mountOf(index)}/simple/`, "--target", target];
    const env = { UV_HTTP_RETRIES: "0" };
    const { code, output } = await runTool(client, [...command, ...args, ...wanted], { env });
    if (code !== 0) return output;
    return readdirSync(target)
      .flatMap((name) => /^(.*)\.dist-info$/.exec(name)?.[1] ?? [])
      .sort();
  }
  const byBoth = (index, wanted, token = operator) =>
    Promise.all(
      ["pip", "uv"].map((client) => installWith(client, index, wanted.split(" "), token)),
    );

  return {
    ...deployment,
    url,
    operator,
    /** Runs one of the manual's blocks of commands, and gives what the last printed. */
    async runDocumented(heading, at) {
      let printed;
      for (const line of blocksUnder(heading, "sh")[at].trim().split("\n")) {
        printed = await deployment.run(...line.split(" ").slice(1));
      }
      return printed;
    },
    async upload(index, file, token = operator) {
      const headers = { ...bearer(token), "Content-Type": FORM_TYPE };
      const request = { method: "POST", headers, body: formOf(file) };
      return (await send(url, `${mountOf(index)}/legacy/`, request)).status;
    },
    async expectInstalls(index, wanted, installed, token?) {
      expect(await byBoth(index, wanted, token)).toEqual([installed, installed]);
    },
    async expectFails(index, wanted, token?) {
      const said = expect.stringMatching(
        /No matching distribution|No solution found|Failed to fetch/i,
      );
      expect(await byBoth(index, wanted, token)).toEqual([said, said]);
    },
  };
}

/** An index that answers as PyPI does, with wheels built from `name version` texts. */
export async function startPypi(...releases) {
  const pypi = await startFakeIndex();
  const wheels = releases.map((release) => release.split(" "));
  for (const project of new Set(wheels.map(([name]) => name))) {
    const own = wheels.filter(([name]) => name === project);
    pypi.offer(
      project,
      own.map(([name, version]) => buildWheel({ name, version })),
    );
  }
  return pypi;
}

/** HTML under `/whl/BUILD/`, a 403 for all else, and files on a second host with `%2B` in their links. */
export async function startPytorch(...builds) {
  const [pages, files] = [await startFakeIndex(), await startFakeIndex()];
  const list = (path, { filename, content }) => {
    const link = `/whl/${encodeURIComponent(filename)}`;
    files.serve(link, "binary/octet-stream", content);
    const html = `<a href="${files.origin}${link}#sha256=${sha256(content)}">${filename}</a><br/>`;
    pages.serve(path, "text/html", `<!DOCTYPE html><html><body>${html}</body></html>`);
  };
  for (const build of builds) {
    const torch = { name: "torch", version: `2.9+${build}`, dependencies: ["numpy", "torchfix"] };
    list(`/whl/${build}/torch/`, buildWheel(torch));
    list(`/whl/${build}/numpy/`, buildWheel({ name: "numpy", version: "0.1" }));
  }
  const forbid = (_, response) => response.writeHead(403).end("<Error>AccessDenied</Error>");
  const answer = () =>
    pages.answerAll((request, response) =>
      (pages.routes.get(request.url) ?? forbid)(request, response),
    );
  answer();
  // What the product knows of the real host by its name.
  const optionsFor = (build) => ({
    url: `${pages.origin}/whl/${build}/`,
    notFoundStatuses: [403],
    fileHosts: [files.origin],
    revalidateSeconds: 0,
  });
  return { ...pages, optionsFor, recover: answer };
}
