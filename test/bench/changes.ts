import { gunzipSync } from "node:zlib";
import { get, prepareUpload, upload } from "./client.js";
import { wheelOf } from "./corpus.js";
import { inRounds, reportStall, withProbedIndex } from "./cost.js";
import { ratioOf, reportRatio } from "./measure.js";

export const GZIP = { "Accept-Encoding": "gzip" };

/** One garbage collection can cost more than the page, and falls on whichever read it likes. */
const UPLOADS_IN_A_ROUND = 5;

let uploads = 0;

/** Runs some work on a `serve` that has checked the token and sent a small page, and no more. */
export const onFreshIndex = (stored, work) =>
  withProbedIndex(stored, async (index) => {
    await get(`${index.url}/simple/small/`, index.auth);
    return work(index);
  });

/**
 * The CPU for a page after one upload, against its first render. `projectOf` names the project to
 * upload to, given a new number. An upload's own CPU is left out, but its stall counts.
 */
export async function afterOneUpload(run, stored, { name, path, headers, projectOf, mustShow }) {
  const rounds = await inRounds(run, () =>
    onFreshIndex(stored, async (index) => {
      const pages = [];
      const read = async () =>
        pages.push(await get(index.url + path, { ...index.auth, ...headers }));
      const first = await index.costOf(read);
      const [uploading, again] = [[], []];
      while (again.length < UPLOADS_IN_A_ROUND) {
        uploads += 1;
        const wheel = wheelOf(projectOf(uploads), 10_000 + uploads);
        uploading.push(await index.costOf(() => upload(index, prepareUpload(wheel))));
        again.push(await index.costOf(read));
        const [before, after] = pages.slice(-2).map(textOf);
        if (after === before || !after.includes(mustShow?.(wheel) ?? ""))
          throw new Error(`${path} does not show the upload.`);
      }
      const meanMs = again.reduce((sum, { cpuMs }) => sum + cpuMs, 0) / again.length;
      return { cpu: [meanMs, first.cpuMs], costs: [first, ...uploading, ...again] };
    }),
  );
  const cpu = ratioOf(rounds.map((round) => round.cpu));
  reportRatio(`${name}: after an upload`, cpu, { atMost: 0.35 }, "ms of CPU");
  reportStall(
    name,
    rounds.map(({ costs }) => costs),
  );
}

function textOf({ headers, body }) {
  return String(headers["content-encoding"] === "gzip" ? gunzipSync(body) : body);
}
