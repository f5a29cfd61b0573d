import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { dataPath } from "../support/real/data.js";
import { startIndex } from "../support/start-index.js";
import { openPage } from "./read-page.js";

test.each([
  ["six", "six-1.17.0-py2.py3-none-any.whl"],
  ["twine", "twine-6.2.0-py3-none-any.whl"],
  ["twine", "twine-1.5.0.tar.gz"],
])("the reStructuredText of %s is rendered: %s", async (name, filename) => {
  const index = await startIndex();
  const content = await readFile(dataPath("dists", filename));
  await index.publish({ filename, content });
  const page = await openPage(index, `/project/${name}/`, "description");
  expect(page.links.filter((href) => href.startsWith("https://")).length).toBeGreaterThan(1);
  expect(page.text).not.toMatch(/shown as text|\.\. |``|====/);
});
