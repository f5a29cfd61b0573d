/** Our own keyword, which words error messages. A user's strict validator would refuse it. */
export const WORDING_KEYWORD = "x-expected";

/** Copies a schema without our own keyword. */
export function portable<Schema>(schema: Schema): Schema {
  if (typeof schema !== "object" || schema === null) return schema;
  if (Array.isArray(schema)) return schema.map(portable) as Schema;
  const copy: Record<string, unknown> = { ...(schema as object) };
  delete copy[WORDING_KEYWORD];
  for (const key of Object.keys(copy)) copy[key] = portable(copy[key]);
  return copy as Schema;
}
