import type { Stats } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import path from "node:path";
import { explain } from "../failure.js";
import { note } from "../output.js";

/** A file that is named like a wheel or an sdist. */
export interface FoundFile {
  readonly path: string;
  readonly modifiedAt: Date;
  /** The path of the `.asc` beside it. */
  readonly signature?: string;
}

/** What a folder tree holds. */
export interface Found {
  readonly distributions: FoundFile[];
  /** How many files have nothing to do with us. */
  skipped: number;
  /** How many folders or distributions could not be looked at. */
  unreadable: number;
}

/** An archive with no version in its name, such as `docs.zip`, is somebody's other file. */
const DISTRIBUTION = /\.whl$|-v?\d.*\.(tar\.gz|zip)$/i;

/** Walks a folder tree in order of name, through links. Unless quiet, it names each file that it skips. */
export async function findFiles(
  root: string,
  { dataFolder, quiet }: { dataFolder?: string; quiet?: boolean },
): Promise<Found> {
  const found: Found = { distributions: [], skipped: 0, unreadable: 0 };
  const ownData = dataFolder && (await realpath(dataFolder).catch(() => dataFolder));
  const visited = new Set<string>();

  function skip(file: string, reason: string): void {
    found.skipped += 1;
    if (!quiet) note(`skipped ${file}: ${reason}`);
  }

  async function walk(folder: string): Promise<void> {
    const real = await realpath(folder);
    if (visited.has(real)) return;
    if (real === ownData && folder !== root) return skip(folder, "it is the index's data folder");
    visited.add(real);
    const names = new Set((await readdir(folder)).sort());
    for (const name of names) {
      const file = path.join(folder, name);
      const signed = name.endsWith(".asc") ? name.slice(0, -".asc".length) : "";
      if (name.startsWith(".")) skip(file, "it is hidden");
      else if (!(names.has(signed) && DISTRIBUTION.test(signed))) {
        await visit(file, names.has(`${name}.asc`)).catch((error: unknown) => fail(file, error));
      }
    }
  }

  async function visit(file: string, isSigned: boolean): Promise<void> {
    const stats: Stats = await stat(file);
    if (stats.isDirectory()) return walk(file);
    if (!stats.isFile() || !DISTRIBUTION.test(path.basename(file))) {
      return skip(file, "it is not a wheel (.whl) or an sdist (NAME-VERSION.tar.gz or .zip)");
    }
    const signature = isSigned ? `${file}.asc` : undefined;
    found.distributions.push({ path: file, modifiedAt: stats.mtime, signature });
  }

  function fail(file: string, error: unknown): void {
    const isDeadLink = (error as NodeJS.ErrnoException).code === "ENOENT";
    if (isDeadLink && !DISTRIBUTION.test(path.basename(file))) return skip(file, "it is not there");
    found.unreadable += 1;
    note(`refused ${file}: ${explain(error)}`);
  }

  const rootSignature = await stat(`${root}.asc`).catch(() => undefined);
  await visit(root, rootSignature !== undefined).catch((cause: unknown) => {
    throw new Error(`Cannot import ${root}: ${explain(cause)}`, { cause });
  });
  return found;
}
