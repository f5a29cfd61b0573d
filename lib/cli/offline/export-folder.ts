import { randomUUID } from "node:crypto";
import { chmod, lstat, mkdir, open, readdir, rename, rm, utimes } from "node:fs/promises";
import path from "node:path";

/** Says that `simple/` and `packages/` are an export's, and so may be emptied. */
const MARK = ".express-pypi-export";
const MARK_TEXT = "express-pypi export replaces all that is in simple/ and packages/.\n";
const OURS = ["simple", "packages"];

/** Writes a chunk of a file. */
export type Append = (chunk: Buffer | string) => Promise<void>;

/** The folder of an export. Names are relative to it, with `/`. Each file appears whole or not at all. */
export class ExportFolder {
  private constructor(readonly root: string) {}

  /** Opens a folder that is new, empty or an earlier export, and refuses any other. */
  static async open(root: string): Promise<ExportFolder> {
    await makePath(path.resolve(root));
    const names = await readdir(root);
    const stranger = names.find((name) => !name.startsWith(".") && name !== "lost+found");
    if (stranger !== undefined && !names.includes(MARK)) {
      throw new Error(
        `${root} holds ${stranger}. Give a new or empty folder, or an earlier export.`,
      );
    }
    const folder = new ExportFolder(root);
    if (!names.includes(MARK)) await folder.writeText(MARK, MARK_TEXT);
    for (const name of OURS) await folder.makeFolder(name);
    return folder;
  }

  pathOf(name: string): string {
    return path.join(this.root, name);
  }

  /** Makes a folder unless it is there. A link is refused, since files behind it would be deleted. */
  async makeFolder(name: string): Promise<void> {
    const folder = this.pathOf(name);
    if (await mkdir(folder, { recursive: true })) await share(folder, 0o755);
    if ((await lstat(folder)).isSymbolicLink()) throw new Error(`${folder} is a link. Remove it.`);
  }

  /** Has `fill` write a file under a hidden name, which gets the real one if `keeps` agrees. */
  async write<Result>(
    name: string,
    fill: (append: Append) => Promise<Result>,
    { keeps, modifiedAt }: { keeps?: (result: Result) => boolean; modifiedAt?: Date } = {},
  ): Promise<Result> {
    const target = this.pathOf(name);
    const partial = path.join(path.dirname(target), `.${randomUUID()}.partial`);
    const handle = await open(partial, "wx");
    try {
      const result = await fill((chunk) => handle.appendFile(chunk)).finally(() => handle.close());
      if (keeps?.(result) === false) return result;
      await share(partial, 0o644);
      if (modifiedAt) await utimes(partial, modifiedAt, modifiedAt);
      await rename(partial, target);
      return result;
    } finally {
      await rm(partial, { force: true });
    }
  }

  writeText(name: string, text: string): Promise<void> {
    return this.write(name, (append) => append(text));
  }

  /** The names in a folder. One that is not there has none. */
  async list(name: string): Promise<string[]> {
    const stats = await lstat(this.pathOf(name)).catch(ifAbsent);
    return stats?.isDirectory() ? readdir(this.pathOf(name)) : [];
  }

  remove(name: string): Promise<void> {
    return rm(this.pathOf(name), { recursive: true, force: true });
  }
}

/** Turns "no such file" into `undefined`, for use in a `catch`. */
export function ifAbsent(error: NodeJS.ErrnoException): undefined {
  if (error.code === "ENOENT") return undefined;
  throw error;
}

async function makePath(folder: string): Promise<void> {
  if (await lstat(folder).catch(ifAbsent)) return;
  await makePath(path.dirname(folder));
  await mkdir(folder);
  await share(folder, 0o755);
}

/** The command's umask would keep a web server out. A memory stick's file system has no modes. */
async function share(file: string, mode: number): Promise<void> {
  await chmod(file, mode).catch((error: NodeJS.ErrnoException) => {
    if (!["EPERM", "ENOTSUP", "ENOSYS"].includes(error.code ?? "")) throw error;
  });
}
