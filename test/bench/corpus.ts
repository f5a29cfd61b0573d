import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildWheel } from "../../lib/testing/distributions.js";

export const PROJECTS = 1000;

const description = "A package for the benchmark, with a README of an ordinary length.\n".repeat(
  30,
);

export const wheelOf = (name, number, more = {}) =>
  buildWheel({
    name,
    version: `1.${number}.0`,
    summary: `The ${name} package`,
    description,
    requiresPython: ">=3.9",
    dependencies: ["attrs>=23", "httpx>=0.27,<1"],
    ...more,
  });

export function* project(name, files) {
  for (let number = 0; number < files; number += 1) yield wheelOf(name, number);
}

/** Small projects of four files, numbered from `from` up to `to`. */
function* smallProjects(from, to) {
  for (let index = from; index < to; index += 1) yield* project(`project-${index}`, 4);
}

/** 1,000 projects of 4 files, `typical` with 50 and `large` with 1,000. */
export function* corpus() {
  yield* smallProjects(0, PROJECTS);
  yield* project("typical", 50);
  yield* project("large", 1000);
}

/** Writes the corpus as files, to load into another index. */
export function writeCorpus(folder) {
  mkdirSync(folder, { recursive: true });
  for (const { filename, content } of corpus()) writeFileSync(join(folder, filename), content);
}
