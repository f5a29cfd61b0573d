import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));

/** `npm run` puts the checkout's own tools on the PATH, where they could hide a missing one. */
const PATH = process.env.PATH.split(delimiter)
  .filter((folder) => !folder.includes("node_modules"))
  .join(delimiter);

/** Runs a program in a folder. It rejects, with all the output, unless that exits with 0. */
export async function run(cwd, command, args, env = {}) {
  const options = {
    cwd,
    env: { ...process.env, PATH, NODE_PATH: undefined, NO_COLOR: "1", ...env },
  };
  try {
    return (await promisify(execFile)(command, args, options)).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

/** A folder outside the checkout, with the package as a git repository and as a tarball. */
export async function openWorkshop() {
  const root = await mkdtemp(join(tmpdir(), "express-pypi-package-"));
  const repository = join(root, "repository");
  await commitWorkTree(repository);
  // Packing builds, so it is done in the copy: other tests are running from the checkout's dist/.
  await symlink(join(CHECKOUT, "node_modules"), join(repository, "node_modules"));
  const packed = await run(repository, "npm", ["pack", "--json", "--pack-destination", root]);
  const [{ filename, files }] = JSON.parse(packed.slice(packed.indexOf("[")));
  const emptyMirror = createServer((_request, response) => response.writeHead(404).end());
  await once(emptyMirror.listen(0, "127.0.0.1"), "listening");
  const prebuilds = await offerPrebuilds(root, `http://127.0.0.1:${emptyMirror.address().port}`);

  return {
    tarball: join(root, filename),
    files: files.map(({ path }) => path),
    gitUrl: `git+${pathToFileURL(repository)}`,

    /** Installs packages into a new project, adds the files of consumer/, and gives its folder. */
    async install(name, packages, env = prebuilds) {
      const folder = join(root, name);
      await mkdir(folder);
      await writeFile(join(folder, "package.json"), '{ "private": true, "type": "module" }');
      await run(folder, "npm", ["install", "--prefer-offline", "--no-audit", ...packages], env);
      await cp(new URL("consumer", import.meta.url), folder, { recursive: true });
      return folder;
    },

    async close() {
      emptyMirror.close();
      await rm(root, { recursive: true, force: true });
    },
  };
}

async function commitWorkTree(repository) {
  const listed = await run(CHECKOUT, "git", ["ls-files", "-z", "-co", "--exclude-standard"]);
  for (const file of listed
    .split("\0")
    .filter((name) => name && existsSync(join(CHECKOUT, name)))) {
    await cp(join(CHECKOUT, file), join(repository, file));
  }
  const settings = ["user.name=Test", "user.email=test@example.com", "commit.gpgSign=false"];
  for (const command of [["init"], ["add", "."], ["commit", "-m", "Copy the work tree"]]) {
    await run(repository, "git", [...settings.flatMap((setting) => ["-c", setting]), ...command]);
  }
}

/**
 * sqlite3's install script downloads a binary, or else compiles for minutes. These variables have it
 * take the checkout's binary from a folder instead, so the script still runs. For any other version
 * it finds nothing at the mirror, and compiles.
 */
async function offerPrebuilds(folder, mirror) {
  const installed = join(CHECKOUT, "node_modules/sqlite3");
  const { version } = JSON.parse(await readFile(join(installed, "package.json"), "utf8"));
  const archive = `sqlite3-v${version}-napi-v6-${process.platform}-${process.arch}.tar.gz`;
  await run(installed, "tar", ["-czf", join(folder, archive), "build/Release/node_sqlite3.node"]);
  return {
    npm_config_build_from_source: "false",
    npm_config_sqlite3_local_prebuilds: folder,
    npm_config_sqlite3_binary_host: mirror,
  };
}
