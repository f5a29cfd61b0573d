import { expect, test } from "vitest";
import { wheel } from "../registry/import/support.js";
import { JSON_TYPE, startFakeIndex } from "../registry/upstream/fake-index.js";
import { expectError, runInProcess, scratch } from "./support.js";

async function startOld() {
  const old = await startFakeIndex();
  const projects = ["acme-a", "acme-b", "other"];
  old.serve(
    "/simple/",
    JSON_TYPE,
    JSON.stringify({ projects: projects.map((name) => ({ name })) }),
  );
  for (const name of projects) old.offer(name, [wheel("1", name)]);
  const lastAuthorization = () => old.requests.at(-1).headers.authorization;
  return { ...old, lastAuthorization, as: (who) => old.url.replace("://", `://${who}@`) };
}

test("import URL shows progress, repeats what it left out, and prints no password", async () => {
  const old = await startOld();
  old.offer("acme-b", [{ ...wheel("1", "acme-b"), url: `${old.as("ada:s3cret")}lost` }]);
  const { attempt, json } = await scratch();
  const args = ["import", old.as("ada:s3cret"), "--user", "ada"];

  const { code, stdout, stderr } = await attempt(...args, "--project", "acme-*");

  expect(stdout).toBe("1 imported, 0 already there, 1 refused, 0 skipped\n");
  expect(stderr).toMatch(
    /^\[[01]\/2 projects, file 1\/1\] imported acme-a\/acme_a-1-py3-none-any.whl$/m,
  );
  expect(stderr).toMatch(/Left out:\n {2}refused acme-b\/acme_b-1-.*answered 404 for .*\n$/);
  expect(stderr).not.toContain("s3cret");
  expect(code).toBe(1);
  expect(await json(...args, "--project", "acme-a", "other")).toEqual({
    imported: 1,
    unchanged: 1,
    skipped: 0,
    refused: 0,
    notes: [],
  });
});

test("the password can come from a variable or a file, and a token from a file", async () => {
  const old = await startOld();
  const { data, command, write } = await scratch();
  const rest = ["--user", "ada", "--project", "other"];
  const fromFile = ["--credentials-file", await write("secret", "\ufefffiled\r\n"), ...rest];

  const env = { EXPRESS_PYPI_IMPORT_PASSWORD: "a/b#c" };
  await runInProcess(["import", old.as("aws"), "--data", data, ...rest], env);
  expect(old.lastAuthorization()).toBe(`Basic ${btoa("aws:a/b#c")}`);
  await command("import", old.as("aws"), ...fromFile);
  expect(old.lastAuthorization()).toBe(`Basic ${btoa("aws:filed")}`);
  await command("import", old.url, ...fromFile);
  expect(old.lastAuthorization()).toBe("Bearer filed");
});

test("a wrong address or password gets one line, which holds no password", async () => {
  const old = await startOld();
  old.answerAll((_, response) => response.writeHead(401).end());
  const { attempt, folder } = await scratch();
  const { port } = new URL(old.url);

  for (const [args, code, message] of [
    [[old.as("ada:s3cret")], 1, /answered 401 .* check the credentials/],
    [[old.as("ada:s3cret/x")], 2, /%2F/],
    [[old.as(`localhost:${port}/s3cret`)], 2, /%2F/],
    [[old.as("ada:s3cret x")], 2, /url must be an http\(s\) URL/],
    [[old.as("ada:s3cret").replace("http", "htps")], 2, /url must be an http\(s\) URL/],
    [[`${old.url}?key=s3cret`], 2, /no query/],
    [[old.url, "--project", "a b"], 2, /projects\[0\] must be a project name/],
    [[folder, "--project", "a"], 2, /--project goes with a URL/],
  ]) {
    const result = await attempt("import", ...args, "--user", "ada");
    expectError(result, code, message);
    expect(result.stderr).not.toContain("s3cret");
  }
  expect(old.requests).toHaveLength(1);
});
