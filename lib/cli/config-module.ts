import path from "node:path";
import { pathToFileURL } from "node:url";
import type { RouterOptions } from "../http/site.js";
import { explain, UsageError } from "./failure.js";

type Fields = Record<string, unknown>;

/** The functions among a config module's options. The registry and the routers check them. */
export interface Hooks extends Pick<RouterOptions, "authenticate"> {
  readonly access?: Fields;
}

/** Whether a config file is JavaScript, and not JSON. */
export const isModule = (file: string): boolean => /\.[mc]?js$/.test(file);

/**
 * Runs a config module, and parts its functions from what a schema can check. `plainKeys` are never
 * hooks, whatever they hold.
 */
export async function importConfig(
  file: string,
  plainKeys: readonly string[],
): Promise<{ plain: Fields; hooks: Hooks }> {
  const loading = import(pathToFileURL(path.resolve(file)).href) as Promise<{ default?: unknown }>;
  const { default: options } = await loading.catch((error: unknown) => {
    throw new UsageError(`Cannot load the config file ${file}: ${explain(error)}`);
  });
  if (!isFields(options)) {
    throw new UsageError(`${file} must have the options as its default export: export default {}.`);
  }
  const [plain, hooks] = withoutHooks(options, plainKeys);
  if (plain.access === undefined) return { plain, hooks };
  if (!isFields(plain.access)) throw new UsageError(`In ${file}: access must be a plain object.`);
  const [access, accessHooks] = withoutHooks(plain.access, []);
  return { plain: { ...plain, access }, hooks: { ...hooks, access: accessHooks } };
}

function withoutHooks(options: Fields, plainKeys: readonly string[]): [Fields, Fields] {
  const [plain, hooks]: [Fields, Fields] = [{}, {}];
  for (const [key, value] of Object.entries(options)) {
    const isHook = typeof value === "function" && !plainKeys.includes(key);
    if (value !== undefined) (isHook ? hooks : plain)[key] = value;
  }
  return [plain, hooks];
}

/** A class's methods would be left behind, and with them a rule such as `authorize`. */
function isFields(value: unknown): value is Fields {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Reflect.getPrototypeOf(value);
  return prototype === null || prototype === Object.prototype;
}
