import { expect, test } from "vitest";
import { runExample } from "./run-example.js";

test("a host has health and metrics under its prefix, and stops cleanly", async () => {
  const { request, stop } = await runExample("production.js");

  await request.get("/python/_/health").expect(200, { status: "ok" });
  await request.get("/python/simple/").expect(200);

  const { text } = await request.get("/python/_/metrics").expect(200);
  expect(text).toContain('_count{method="GET",route="/simple/",status="200"} 1\n');
  expect(await stop("SIGTERM")).toEqual([0, null]);
});
