import { rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const fsModuleCachePath = join(tmpdir(), `express-pypi-modules-${process.pid}`);
process.once("exit", () => rmSync(fsModuleCachePath, { recursive: true, force: true }));

/** Loading the source afresh for each file would take longer than most files' tests. */
export const SHARED_MODULES = {
  isolate: false,
  // For this run alone, so that its projects compile the source once between them.
  experimental: { fsModuleCache: true, fsModuleCachePath },
};

/** A vitest project that runs the HTTP tests on one storage, in one host, on one major of Express. */
export function httpProject(storage, host, expressMajor, moreTests = []) {
  return {
    extends: true,
    resolve: { alias: expressMajor === 4 ? [{ find: /^express$/, replacement: "express4" }] : [] },
    test: {
      name: `http-${storage}-${host}-express${expressMajor}`,
      include: ["test/routers/all.ts", ...moreTests],
      env: { TEST_STORAGE: storage, TEST_HOST: host, TEST_EXPRESS: String(expressMajor) },
    },
  };
}
