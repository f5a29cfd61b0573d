import { defineConfig } from "vitest/config";
import { httpProject } from "./test/support/projects.js";

export default defineConfig({
  test: {
    maxWorkers: "100%",
    testTimeout: 30_000,
    hookTimeout: 30_000,
    projects: [
      {
        // Its HTTP tests run in memory, nested, on Express 5.
        extends: true,
        test: { name: "unit", include: ["test/**/*.test.ts"], exclude: ["**/*.real.test.ts"] },
      },
      httpProject("sqlite3", "root", 5),
      httpProject("sqlite3", "nested", 4),
      httpProject("memory", "root", 4),
      httpProject("memory", "crowded", 4),
      httpProject("memory", "crowded", 5),
    ],
  },
});
