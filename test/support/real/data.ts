import { readFileSync } from "node:fs";
import path from "node:path";

/** A path inside the folder of public test data. */
export function dataPath(...parts: string[]): string {
  const folder = process.env.EXPRESS_PYPI_TEST_DATA;
  if (!folder) {
    throw new Error("Set EXPRESS_PYPI_TEST_DATA to the folder that holds the public test data.");
  }
  return path.resolve(folder, ...parts);
}

/** A JSON file of the public test data, parsed. */
export function readDataJson(...parts: string[]) {
  return JSON.parse(readFileSync(dataPath(...parts), "utf8"));
}
