import { createHash } from "node:crypto";

const PYTHONS = ["cp39", "cp310", "cp311", "cp312", "cp313"];
const PLATFORMS = [
  "macosx_10_13_x86_64",
  "macosx_11_0_arm64",
  "manylinux_2_17_aarch64.manylinux2014_aarch64",
  "manylinux_2_17_x86_64.manylinux2014_x86_64",
  "musllinux_1_2_aarch64",
  "musllinux_1_2_x86_64",
  "win32",
  "win_amd64",
];
const BINARY_TAGS = PYTHONS.flatMap((python) => PLATFORMS.map((os) => `${python}-${python}-${os}`));

export const sha256 = (content) => createHash("sha256").update(content).digest("hex");

/**
 * Made-up files as PyPI lists them, oldest first. A release has an sdist and either 40 binary wheels
 * or, in a project of under 1,000 files, a pure one. Digests compress no better than real ones.
 */
export function listedFiles(name, count, versionSuffix = "") {
  const tags = [undefined, ...(count < 1000 ? ["py3-none-any"] : BINARY_TAGS)];
  return Array.from({ length: count }, (_, number) => {
    const release = Math.floor(number / tags.length);
    const tag = tags[number % tags.length];
    const version = `1.${Math.floor(release / 10)}.${(release % 10) + 1}${versionSuffix}`;
    const stem = `${name.replaceAll("-", "_")}-${version}`;
    const filename = tag ? `${stem}-${tag}.whl` : `${stem}.tar.gz`;
    const digest = sha256(filename);
    const noise = parseInt(digest.slice(0, 6), 16);
    const time = new Date(Date.UTC(2015, 0, 1) + release * 86_400_000 + noise);
    return {
      filename,
      version,
      python: tag?.split("-")[0],
      sha256: digest,
      blake2b: sha256(`blake2b ${filename}`),
      metadataSha256: tag && sha256(`metadata ${filename}`),
      size: 20_000 + noise,
      uploadedAt: time.toISOString().replace("Z", `${100 + (noise % 900)}Z`),
    };
  });
}
