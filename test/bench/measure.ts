import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

const UNITS_MS = { us: 0.001, ms: 1, s: 1000 };
const WARM_UP_SECONDS = 2;
const BURST_SECONDS = 0.25;

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export async function millisecondsOf(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Loads a server from a second process, over 32 connections. Any failed request fails the run. */
export async function wrk({ url, headers = {}, script }, seconds) {
  const args = ["-t1", "-c32", `-d${Math.ceil(seconds)}s`, "--timeout", "30s", "--latency"];
  for (const [name, value] of Object.entries(headers)) args.push("-H", `${name}: ${value}`);
  if (script) args.push("-s", script);
  const running = promisify(execFile)("wrk", [...args, url]);
  // wrk takes only whole seconds, but reports what it has done when it is interrupted.
  if (seconds % 1 > 0) setTimeout(() => running.child.kill("SIGINT"), seconds * 1000);
  const { stdout } = await running;
  if (/Non-2xx|Socket errors/.test(stdout))
    throw new Error(`Requests to ${url} failed:\n${stdout}`);
  const [, p99, unit] = /99%\s+([\d.]+)(\w+)/.exec(stdout);
  const [, transfer, prefix] = /Transfer\/sec:\s+([\d.]+)([KMG]?)B/.exec(stdout);
  return {
    requests: Number(/Requests\/sec:\s+([\d.]+)/.exec(stdout)[1]),
    megabytes: transfer * 1024 ** (" KMG".indexOf(prefix || " ") - 2),
    p99: p99 * UNITS_MS[unit],
  };
}

/** A wrk script that asks for each of some paths in turn. */
export function scriptFor(folder, paths) {
  const file = join(folder, "paths.lua");
  writeFileSync(
    file,
    `local paths = {${paths.map((path) => `"${path}"`).join(",")}}
     local requests, at = {}, 0
     function init() for i, path in ipairs(paths) do requests[i] = wrk.format(nil, path) end end
     function request() at = at % #requests + 1; return requests[at] end`,
  );
  return file;
}

/**
 * Runs each contender in turn, round after round, after a warm-up. The ratio is of the first to the
 * second, as the median of the rounds' own ratios.
 */
export async function alternate({ rounds, seconds }, contenders) {
  for (const run of contenders) await run(WARM_UP_SECONDS);
  const results = [];
  while (results.length < rounds) {
    const round = [];
    for (const run of contenders) round.push(await run(seconds));
    results.push(round);
  }
  return ratioOf(results);
}

/** The same time in many short rounds, so that both halves of one meet the machine in one state. */
export const inBursts = ({ rounds, seconds }) => ({
  rounds: Math.ceil((rounds * seconds) / BURST_SECONDS),
  seconds: BURST_SECONDS,
});

/** Sums up rounds, each of which is a list of the contenders' figures. */
export function ratioOf(rounds) {
  const ratios = rounds.map(([ours, baseline]) => ours / baseline).sort((a, b) => a - b);
  const outer = ratios.length < 10 ? 0 : Math.floor(ratios.length / 4);
  const [low, high] = [ratios[outer], ratios.at(-1 - outer)].map((ratio) => ratio.toFixed(2));
  return {
    values: rounds[0].map((_, at) => median(rounds.map((round) => round[at]))),
    ratio: median(ratios),
    spread: `${outer > 0 ? "middle half" : "rounds"} ${low}-${high}`,
  };
}

const whole = (value) => Math.round(value).toLocaleString("en");

/** Prints one line of results, and says whether a target such as `{ atLeast: 0.75 }` held. */
export function report(name, value, detail, { atLeast, atMost } = {}) {
  const target = atLeast ? `>= ${atLeast}` : atMost ? `<= ${atMost}` : "";
  const verdict = !target
    ? ""
    : value >= (atLeast ?? 0) && value <= (atMost ?? Infinity)
      ? "met"
      : "MISSED";
  const figure = value < 100 ? value.toFixed(2) : whole(value);
  console.log(
    `${name.padEnd(50)}${figure.padStart(7)}  ${target.padEnd(8)}${verdict.padEnd(7)}${detail}`,
  );
}

export function reportRatio(name, { values, ratio, spread }, target, unit = "req/s") {
  const [ours, baseline, peer] = values.map(whole);
  report(
    name,
    ratio,
    `${ours} against ${baseline} ${unit}${peer ? `, peer ${peer}` : ""} (${spread})`,
    target,
  );
}
