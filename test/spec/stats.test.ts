import { describe, expect, test, vi } from "vitest";
import { memoryAdapter } from "../../adapters/memory/index.js";
import { SERVICES, startService } from "./service.js";

describe.each(SERVICES)("the stats API of $service", ({ service }) => {
  test("2.6, 4.5, 7: JSON when it is asked for, and otherwise a page", async () => {
    const index = await startService(service);
    const size = (await index.publish({ name: "Demo", version: "1" })).content.length;
    await index
      .get("/stats/")
      .accept("application/json")
      .expect(200, { total_packages_size: size, top_packages: { Demo: { size } } });
    await index
      .get("/stats/")
      .expect(200, /Demo/)
      .expect("Content-Type", /^text\/html/);
  });

  test("2.6, 8: the total is of all projects and the top of 100, and no file row is read", async () => {
    const storage = memoryAdapter();
    const GiB = 1024 ** 3;
    for (let n = 1; n <= 105; n++) {
      const row = { name: `p${n}`, displayName: `P${n}`, size: n * GiB, serial: n };
      await storage.commit({ project: { row } });
    }
    const getProject = vi.spyOn(storage, "getProject");
    const index = await startService(service, { storage });
    const { body } = await index.get("/stats/").accept("application/json").expect(200);

    expect(body.total_packages_size).toBe(((105 * 106) / 2) * GiB);
    expect(Object.entries(body.top_packages)).toEqual(
      Array.from({ length: 100 }, (_, at) => [`P${105 - at}`, { size: (105 - at) * GiB }]),
    );
    expect(getProject).not.toHaveBeenCalled();
  });
});
