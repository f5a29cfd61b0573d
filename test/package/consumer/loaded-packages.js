// Uses an in-memory index, then prints the packages of all the scripts that V8 has compiled.
import { buildWheel, startTestIndex } from "express-pypi/testing";
import { Session } from "node:inspector";

await import("express-pypi");
const index = await startTestIndex();
await index.publish(buildWheel({ name: "demo", version: "1.0", description: "Text" }));
for (const path of ["/simple/demo/", "/pypi/demo/json", "/project/demo/"]) {
  if (!(await fetch(index.url + path)).ok) throw new Error(`${path} failed`);
}
await index.close();

const packages = new Set();
const session = new Session();
session.connect();
session.on("Debugger.scriptParsed", ({ params }) => {
  packages.add(/.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(params.url)?.[1] ?? "node");
});
session.post("Debugger.enable");
console.log([...packages].join("\n"));
