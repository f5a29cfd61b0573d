import * as Type from "@sinclair/typebox";
import type { Static, TOptional, TString } from "@sinclair/typebox";
import { enumeration, projectNameSchema } from "./parts.js";

const text = Type.Optional(Type.String());
const list = Type.Optional(Type.Array(Type.String()));

const hex = (length: number): TOptional<TString> =>
  Type.Optional(
    Type.String({ pattern: `^[0-9a-fA-F]{${length}}$`, "x-expected": `${length} hex digits` }),
  );

/** The text fields of an upload form. Others are ignored, and an empty one counts as absent. */
export const uploadFormSchema = Type.Object({
  ":action": enumeration(["file_upload"]),
  protocol_version: Type.Optional(enumeration(["1"])),
  filetype: enumeration(["bdist_wheel", "sdist"]),
  md5_digest: hex(32),
  sha256_digest: hex(64),
  blake2_256_digest: hex(64),
  comment: Type.Optional(Type.String({ maxLength: 4096 })),
  attestations: text,

  metadata_version: Type.String(),
  name: projectNameSchema,
  version: Type.String(),
  summary: Type.Optional(Type.String({ maxLength: 512 })),
  description: text,
  description_content_type: text,
  keywords: text,
  home_page: text,
  download_url: text,
  author: text,
  author_email: text,
  maintainer: text,
  maintainer_email: text,
  license: text,
  license_expression: text,
  requires_python: text,

  classifiers: list,
  platform: list,
  supported_platform: list,
  project_urls: list,
  requires_dist: list,
  provides_dist: list,
  obsoletes_dist: list,
  requires_external: list,
  provides_extra: list,
  dynamic: list,
  license_file: list,
  import_name: list,
  import_names: list,
  import_namespace: list,
  import_namespaces: list,
  requires: list,
  provides: list,
  obsoletes: list,
});

/** The text fields of an upload form. */
export type UploadForm = Static<typeof uploadFormSchema>;
