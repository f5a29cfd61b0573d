import { test } from "vitest";
import { expectHiddenLikeGone, expectWhatTheTableSays } from "../../routers/access-table-index.js";
import { CALLERS } from "../../routers/access-table-rows.js";

test.each(CALLERS)("%s gets what the table says on every route of a named index", (caller) =>
  expectWhatTheTableSays(caller, "dev"),
);

test("a hidden project of a named index answers exactly as it does once it is gone", () =>
  expectHiddenLikeGone("dev"));
