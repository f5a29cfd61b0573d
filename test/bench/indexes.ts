import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { get, uploadAll } from "./client.js";
import { wheelOf } from "./corpus.js";
import { alternate, inBursts, reportRatio } from "./measure.js";
import { PIP, rateOf } from "./reads.js";
import { createToken, newFolder, startIndex } from "./servers.js";

const INDEXES = 50;

function* releases(name, versions) {
  for (const version of versions) yield wheelOf(name, version);
}

/** Warm pages through two bases, among 50 indexes, against the same pages in `main`. */
export async function severalIndexes(run) {
  const spare = Array.from({ length: INDEXES - 3 }, (_, at) => [`team${at}`, { bases: ["main"] }]);
  const indexes = {
    ...Object.fromEntries(spare),
    stage: { bases: ["main"] },
    dev: { bases: ["stage"] },
  };
  const data = newFolder();
  const storage = ["--config", join(data, "index.json")];
  writeFileSync(storage[1], JSON.stringify({ indexes }));
  const token = await createToken(["--data", data, ...storage, "--index", "main,stage,dev"]);
  const index = await startIndex({ data, storage, token });
  const versions = Array.from({ length: 30 }, (_, minor) => minor);
  for (const name of ["inherited", "joined"]) await uploadAll(index, releases(name, versions));
  // The same versions again, so that the page that is joined from all three is as long as main's.
  for (const [at, name] of ["stage", "dev"].entries()) {
    const url = `${index.url}/indexes/${name}`;
    await uploadAll({ ...index, url }, releases("joined", [versions[at]]));
  }

  const headers = { ...index.auth, ...PIP };
  const rows = { "only in main": "/simple/inherited/", "in all three": "/simple/joined/" };
  for (const [label, path] of Object.entries(rows)) {
    const urls = [`${index.url}/indexes/dev${path}`, index.url + path];
    for (const url of urls) await get(url, headers);
    const result = await alternate(
      inBursts(run),
      urls.map((url) => rateOf(url, headers)),
    );
    reportRatio(`through two bases: a project ${label}`, result, { atLeast: 0.9 });
  }
  await index.stop();
}
