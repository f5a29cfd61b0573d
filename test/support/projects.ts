/** A vitest project that runs the HTTP tests on one storage, in one host, on one major of Express. */
export function httpProject(storage, host, expressMajor, moreTests = []) {
  return {
    extends: true,
    resolve: { alias: expressMajor === 4 ? [{ find: /^express$/, replacement: "express4" }] : [] },
    test: {
      name: `http-${storage}-${host}-express${expressMajor}`,
      isolate: false,
      include: ["test/routers/all.ts", ...moreTests],
      env: { TEST_STORAGE: storage, TEST_HOST: host, TEST_EXPRESS: String(expressMajor) },
    },
  };
}
