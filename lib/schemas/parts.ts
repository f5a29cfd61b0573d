import {
  type ObjectOptions,
  type SchemaOptions,
  type TObject,
  type TProperties,
  type TString,
  type TUnsafe,
  Type,
} from "@sinclair/typebox";

/** An object with these keys and no others. */
export function exactly<Properties extends TProperties>(
  properties: Properties,
  options?: ObjectOptions,
): TObject<Properties> {
  return Type.Object(properties, { ...options, additionalProperties: false });
}

/** A string or null. */
export function textOrNull(options?: SchemaOptions): TUnsafe<string | null> {
  return Type.Unsafe<string | null>({ ...options, type: ["string", "null"] });
}

/** A digest of so many bytes, in lowercase hex. */
export function hexDigest(bytes: number): TString {
  return Type.String({ pattern: `^[0-9a-f]{${bytes * 2}}$` });
}

/** A count of bytes, or a serial. */
export const wholeNumber = Type.Integer({ minimum: 0 });

/** ISO 8601 in UTC with fractional seconds. */
export const utcTime = Type.String({ format: "date-time", pattern: "\\.\\d+Z$" });

/** Digests by the names that the index API allows. */
export const hashes = Type.Partial(
  exactly({
    md5: hexDigest(16),
    sha1: hexDigest(20),
    sha224: hexDigest(28),
    sha256: hexDigest(32),
    sha384: hexDigest(48),
    sha512: hexDigest(64),
  }),
  { additionalProperties: false },
);

/** What a file says about its `.metadata`. */
export const coreMetadata = Type.Union([Type.Literal(false), hashes], {
  description: "Digests of the file's core metadata, or false when there is none to fetch.",
});
