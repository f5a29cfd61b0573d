import { UsageError } from "./failure.js";

const CLIENTS = new Map([
  ["postgres:", "pg"],
  ["postgresql:", "pg"],
  ["mysql:", "mysql2"],
  ["mariadb:", "mysql2"],
]);

/** The file in `sqlite:FILE` or `sqlite://FILE`, or `undefined` for any other URL. */
export function sqliteFileOf(url: string): string | undefined {
  return /^sqlite3?:(?:\/\/)?(.+)$/i.exec(url)?.[1];
}

/** Knex's settings for a database server. No message repeats the URL, which may hold a password. */
export function parseServerUrl(text: string): { client: string; connection: string } {
  const [, scheme = "", rest] = /^([a-z]+:)(\/\/.*)$/i.exec(text) ?? [];
  const client = CLIENTS.get(scheme.toLowerCase());
  if (client === undefined) {
    throw new UsageError("--database must start with postgres://, mysql://, mariadb:// or sqlite:");
  }
  if (!URL.canParse(text)) {
    throw new UsageError("--database is not a URL. Percent-encode any # / ? or @ in its password.");
  }
  return { client, connection: `${client === "pg" ? "postgres:" : "mysql:"}${rest}` };
}

/** Splits `s3://bucket/prefix`. As in the AWS command, the prefix is taken as it is typed. */
export function parseS3Url(flag: string, text: string): { bucket: string; prefix: string } {
  const [, bucket, prefix = ""] = /^s3:\/\/([\w.-]+)(?:\/(.*))?$/i.exec(text) ?? [];
  if (bucket !== undefined) return { bucket, prefix };
  throw new UsageError(
    `${flag} must be s3://bucket or s3://bucket/prefix. Keys and the endpoint come from AWS_* variables.`,
  );
}
