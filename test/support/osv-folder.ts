import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import yazl from "yazl";
import { writeZip } from "../../lib/testing/archive-writers.js";

const fileOf = (record) => [`${record.id}.json`, JSON.stringify(record)];

/** A dump that is not compressed, which is far quicker to make. */
export const plainDumpOf = (records) => writeZip(Object.fromEntries([...records].map(fileOf)));

/** A zip of records, as OSV's dump. */
export function dumpOf(records) {
  const zip = new yazl.ZipFile();
  for (const [name, text] of [...records].map(fileOf)) zip.addBuffer(Buffer.from(text), name);
  zip.end();
  return buffer(zip.outputStream);
}

/** A malware record, shaped as OpenSSF writes them. */
export function malwareRecord(id, name, versions?, modified = "2026-03-01T08:15:30.123456Z") {
  const reach = versions
    ? { versions }
    : { ranges: [{ type: "ECOSYSTEM", events: [{ introduced: "0" }] }] };
  return {
    schema_version: "1.7.3",
    id,
    modified,
    published: "2026-03-01T08:00:00Z",
    summary: `Malicious code in ${name} (PyPI)`,
    details: "It sends the environment's variables to a remote host when it is imported.",
    affected: [{ package: { ecosystem: "PyPI", name, purl: `pkg:pypi/${name}` }, ...reach }],
  };
}

/** So many records: over half malware, and the rest pairs of a rated GHSA and its PYSEC alias. */
export function manyRecords(count) {
  return Array.from({ length: count }, (_, n) => {
    if (n % 10 < 6) return malwareRecord(`MAL-2025-${n}`, `typosquat-${n}`);
    const pair = n >> 1;
    const events = [{ introduced: "0" }, { fixed: `0.${pair % 40}.1` }];
    const affected = {
      package: { ecosystem: "PyPI", name: `library-${pair % 700}` },
      ranges: [{ type: "ECOSYSTEM", events }],
      versions: Array.from({ length: pair % 40 }, (_, minor) => `0.${minor}.0`),
    };
    const score = `CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:${"HLN"[pair % 3]}/I:L/A:N`;
    const own =
      n % 2
        ? { id: `PYSEC-2025-${pair}` }
        : { id: `GHSA-${pair}`, severity: [{ type: "CVSS_V3", score }] };
    const details = "A crafted request reads files outside the root. ".repeat(12);
    return {
      ...own,
      modified: "2025-06-01T00:00:00Z",
      aliases: [`CVE-2025-${pair}`],
      details,
      affected: [affected],
    };
  });
}

/**
 * OSV's folder for PyPI on loopback. `answers` holds, by file name or `*`, what to send instead: a
 * status, a body, or a function of the response.
 */
export async function startOsvFolder(initial = []) {
  const records = new Map(initial.map((record) => [record.id, record]));
  const answers = new Map();
  const requests: string[] = [];
  const authorizations = new Set();
  const list = () =>
    [...records.values()]
      .map(({ id, modified }) => `${modified},${id}\n`)
      .sort()
      .reverse()
      .join("");
  const server = createServer(async (request, response) => {
    const name = decodeURIComponent(request.url.replace("/PyPI/", ""));
    requests.push(name);
    authorizations.add(request.headers.authorization);
    let answer = answers.get(name) ?? answers.get("*");
    if (name === "all.zip") answer ??= await dumpOf(records.values());
    else if (name === "modified_id.csv") answer ??= list();
    else answer ??= JSON.stringify(records.get(name.replace(/\.json$/, ""))) ?? 404;
    if (typeof answer === "function") answer(response);
    else if (typeof answer === "number") response.writeHead(answer).end();
    else response.end(answer);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/PyPI/`,
    records,
    answers,
    requests,
    authorizations,
    list,
    put: (record) => void records.set(record.id, record),
    close: () => void server.close().closeAllConnections(),
  };
}
