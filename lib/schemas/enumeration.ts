import { type SchemaOptions, type TUnsafe, Type } from "@sinclair/typebox";

/** One of some strings. Unlike a union of literals, it fails with a single clear message. */
export function enumeration<const Values extends readonly string[]>(
  values: Values,
  options?: SchemaOptions,
): TUnsafe<Values[number]> {
  return Type.Unsafe<Values[number]>({ ...options, type: "string", enum: values });
}
