import { get } from "./client.js";
import { PROJECTS } from "./corpus.js";
import { fill } from "./fill.js";
import { alternate, inBursts, millisecondsOf, report, reportRatio } from "./measure.js";
import { PIP, rateOf } from "./reads.js";
import { newFolder, startIndex } from "./servers.js";

/** What ten times the work may cost if it grows as n log n, from n = 1,000. */
const N_LOG_N = Number(((10 * Math.log(10_000)) / Math.log(1000)).toFixed(1));

/** The corpus, with this many small projects and any more. Only pages are read, so rows will do. */
async function seeded(smallProjects, ...more) {
  const data = newFolder();
  const small = Array.from({ length: smallProjects }, (_, number) => [`project-${number}`, 4]);
  await fill(data, [...small, ["typical", 50], ["large", 1000], ...more]);
  return data;
}

/** Measures something on a newly started server, whose caches are empty. */
const onRestart = (data, measure) => async () => {
  const index = await startIndex({ data });
  try {
    await get(`${index.url}/simple/typical/`, { ...index.auth, ...PIP });
    return await measure(index);
  } finally {
    await index.stop();
  }
};

const coldPage = (path) => async (index) =>
  1000 * (await millisecondsOf(() => get(index.url + path, { ...index.auth, ...PIP })));

export async function scale(run) {
  const once = await seeded(PROJECTS);
  const tenfold = await seeded(10 * PROJECTS, ["huge", 10_000]);
  const both = (onTenfold, onOnce = onTenfold) =>
    alternate(run, [onRestart(tenfold, onTenfold), onRestart(once, onOnce)]);

  const startUp = (index) => performance.now() - index.startedAt;
  reportRatio("tenfold corpus: start to first page", await both(startUp), { atMost: 1.1 }, "ms");
  reportRatio(
    "tenfold corpus: cold root list",
    await both(coldPage("/simple/")),
    { atMost: N_LOG_N },
    "us",
  );
  const coldProject = await both(coldPage("/simple/huge/"), coldPage("/simple/large/"));
  reportRatio("cold page, 10,000 files against 1,000", coldProject, { atMost: N_LOG_N }, "us");

  const [big, small] = [await startIndex({ data: tenfold }), await startIndex({ data: once })];
  const everyProject = Array.from({ length: 10 * PROJECTS }, (_, number) => `project-${number}`);
  // Several times the cache's budget, so that the warm rate is taken with the cache full.
  for (const name of ["huge", ...everyProject]) {
    await Promise.all([
      get(`${big.url}/simple/${name}/`, { ...big.auth, ...PIP }),
      get(`${big.url}/simple/${name}/`, { ...big.auth, Accept: "text/html" }),
      get(`${big.url}/pypi/${name}/json`, big.auth),
    ]);
  }
  const warm = (index) => rateOf(`${index.url}/simple/typical/`, { ...index.auth, ...PIP });
  reportRatio(
    "tenfold corpus: warm typical page",
    await alternate(inBursts(run), [warm(big), warm(small)]),
    {
      atLeast: 0.9,
    },
  );
  report(
    "peak MB after every page of the tenfold corpus",
    big.peakMegabytes(),
    `${Math.round(small.peakMegabytes())} with one page`,
  );
  await Promise.all([big.stop(), small.stop()]);
}
