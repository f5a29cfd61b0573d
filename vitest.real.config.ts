import { defineConfig } from "vitest/config";
import { httpProject } from "./test/support/projects.js";
import { LongestFirst } from "./test/support/sequencer.js";

/** These take five minutes, which CI does not have. Run them before a release. */
const LONGEST = [
  "adapters/knex/failover",
  "clients/uninstallable",
  "faults/cache-budget",
  "faults/hang-ups",
  "faults/kill",
  "faults/limits",
  "package/recipes",
];
const exclude = process.env.SKIP_LONGEST ? LONGEST.map((name) => `test/${name}.real.test.ts`) : [];

const real = {
  test: {
    name: "real",
    include: ["test/**/*.real.test.ts"],
    exclude,
    isolate: false,
    unstubEnvs: true,
  },
};

const projects = [
  httpProject("postgres-s3", "nested", 5),
  httpProject("better-sqlite3", "nested", 4, [
    "test/adapters/knex/sqlite.test.ts",
    "test/http/quiet-host.test.ts",
  ]),
  httpProject("released-adapter", "crowded", 5),
  httpProject("mariadb", "root", 4),
  httpProject("memory", "nginx", 5),
  real,
];

export default defineConfig({
  test: {
    maxWorkers: 2,
    sequence: { sequencer: LongestFirst },
    globalSetup: "test/support/real/global-setup.ts",
    // Extending this config would run the global setup again for each project.
    projects: projects.map((project) => ({
      ...project,
      extends: undefined,
      test: { ...project.test, testTimeout: 120_000, hookTimeout: 120_000 },
    })),
  },
});
