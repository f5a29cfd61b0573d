import { execFileSync } from "node:child_process";
import path from "node:path";

/** Where the programs from conda-forge are. */
export const TOOLS_BIN = path.resolve(import.meta.dirname, "../../../.tools/bin");

/** Installs whatever is missing, or throws after saying what that is. */
export function installRealParts(): void {
  execFileSync("bash", [path.join(import.meta.dirname, "install.sh")], {
    stdio: ["ignore", process.stderr, process.stderr],
  });
}
