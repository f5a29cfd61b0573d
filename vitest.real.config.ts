import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    globalSetup: "test/support/real/global-setup.ts",
    projects: [
      {
        test: {
          name: "real",
          include: ["test/**/*.real.test.ts"],
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
    ],
  },
});
