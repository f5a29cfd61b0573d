// Manages an index from code, with no server.
import { createRegistry } from "express-pypi";
import { memoryAdapter } from "express-pypi/adapters/memory";
import { buildWheel } from "express-pypi/testing";

const registry = createRegistry({ storage: memoryAdapter() });
const ada = registry.as({ username: "ada" });
await ada.publish(buildWheel({ name: "acme-app", version: "1.0" }));
await ada.yank("acme-app", "1.0", "Breaks on Python 3.13");

for (const { actor, action, project } of await registry.readJournal()) {
  console.log(actor, action, project);
}
await registry.close();
