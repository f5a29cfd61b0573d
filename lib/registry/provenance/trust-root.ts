import type { TrustMaterial } from "@sigstore/verify";
import { readFile } from "node:fs/promises";
import { RegistryError } from "../errors.js";

/** Reads the option `integrity.trustedRoot`: a file's path, or the file's parsed content. */
export async function loadTrustRoot(option: string | object): Promise<TrustMaterial> {
  const [{ TrustedRoot }, { toTrustMaterial }] = await Promise.all([
    import("@sigstore/protobuf-specs"),
    import("@sigstore/verify"),
  ]);
  const json = typeof option === "string" ? await readJson(option) : option;
  let material: TrustMaterial;
  try {
    material = toTrustMaterial(TrustedRoot.fromJSON(json));
  } catch (error) {
    throw unusable("holds a key or certificate that cannot be read", error);
  }
  for (const part of ["certificateAuthorities", "tlogs", "ctlogs"] as const) {
    if (material[part].length === 0) throw unusable(`has no ${part}`);
  }
  return material;
}

async function readJson(path: string): Promise<unknown> {
  const bytes = await readFile(path).catch((error: NodeJS.ErrnoException) => {
    throw unusable(`names a file that cannot be read (${error.code})`, error);
  });
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw unusable("names a file that is not JSON in UTF-8", error);
  }
}

function unusable(clause: string, cause?: unknown): RegistryError {
  const message = `The option integrity.trustedRoot ${clause}. It takes Sigstore's trusted_root.json.`;
  return new RegistryError("host_setup", message, { cause });
}
