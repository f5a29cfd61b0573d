import { METHODS } from "node:http";
import { expect, test } from "vitest";
import { memoryAdapter } from "../../adapters/memory/index.js";
import { createRegistry, registryRouter } from "../../lib/index.js";
import { expectHiddenLikeGone, expectWhatTheTableSays } from "./access-table-index.js";
import { CALLERS, TABLE } from "./access-table-rows.js";

test("every route of the router has a row, and every row a route", () => {
  const { stack } = registryRouter(
    createRegistry({ storage: memoryAdapter(), web: { forms: true } }),
  );

  const routes = stack.flatMap(({ route }) => {
    const methods = Object.keys(route?.methods ?? {});
    const names = methods.length === METHODS.length || route?.methods._all ? ["all"] : methods;
    return names.map((method) => `${method.toUpperCase()} ${route.path}`);
  });

  expect(new Set(routes)).toEqual(new Set(TABLE.map(({ route }) => route)));
  // All that is not a route is an error handler, so nothing can answer outside the table.
  expect(stack.filter(({ route, handle }) => !route && handle.length !== 4)).toEqual([]);
});

test.each(CALLERS)("%s gets what the table says, and a refusal changes nothing", (caller) =>
  expectWhatTheTableSays(caller, "main"),
);

test("a project that the caller may not read answers exactly as it does once it is gone", () =>
  expectHiddenLikeGone("main"));
