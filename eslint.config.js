import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import path from "node:path";
import tseslint from "typescript-eslint";

/** What each room may import besides itself. A request goes one way: router, registry, adapter. */
const rooms = {
  "lib/python": [],
  "lib/storage": [],
  "lib/schemas": [],
  "lib/registry": ["lib/python", "lib/storage", "lib/schemas"],
  "lib/http": ["lib/python", "lib/storage", "lib/schemas", "lib/registry"],
  "lib/routers": ["lib/python", "lib/storage", "lib/schemas", "lib/registry", "lib/http"],
  "lib/testing": ["lib", "adapters"],
  "lib/cli": ["lib", "adapters"],
  "lib/index.ts": ["lib"],
  // The `upstream.url` option names an adapter, so one file outside the rooms joins the two.
  "lib/create-registry.ts": ["lib/registry", "adapters/upstream"],
  adapters: ["lib/python", "lib/storage"],
};

/** Packages that only the named rooms may import. */
const packages = [
  [/^express$/, ["lib/http", "lib/routers", "lib/testing", "lib/cli"]],
  [/^(knex|pg|mysql2|(better-)?sqlite3|@aws-sdk\/.*)$/, ["adapters", "lib/cli"]],
];

const fromRoot = (file) => path.relative(import.meta.dirname, file).replaceAll(path.sep, "/");
const isIn = (file, room) => file === room || file.startsWith(`${room}/`);

const importRules = {
  create(context) {
    const file = fromRoot(context.filename);
    const room = Object.keys(rooms).find((name) => isIn(file, name));
    const mayImport = (specifier) => {
      if (room === undefined) return false;
      if (!specifier.startsWith(".")) {
        return packages.every(([name, users]) => !name.test(specifier) || users.includes(room));
      }
      const target = path.posix.join(path.posix.dirname(file), specifier);
      return [room, ...rooms[room]].some((allowed) => isIn(target, allowed));
    };
    const check = ({ source }) => {
      if (typeof source?.value !== "string" || mayImport(source.value)) return;
      context.report({ node: source, message: `${room ?? file} may not import ${source.value}.` });
    };
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportAllDeclaration: check,
      ExportNamedDeclaration: check,
    };
  },
};

export default defineConfig(
  { ignores: ["dist", "data", ".tools", "coverage"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    files: ["**/*.js", "**/*.cjs"],
    languageOptions: {
      globals: { Buffer: false, URL: false, console: false, fetch: false, process: false },
    },
  },
  {
    files: ["lib/**/*.ts", "adapters/**/*.ts"],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: {
      parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname },
    },
    plugins: { architecture: { rules: { imports: importRules } } },
    rules: {
      "architecture/imports": "error",
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/no-non-null-assertion": "error",
      // An async method with nothing to await still turns a throw into a rejection.
      "@typescript-eslint/require-await": "off",
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }],
      eqeqeq: "error",
    },
  },
);
