import { type TObject, Type } from "@sinclair/typebox";
import { type Limits, limitsSchema, optionsSchema, type PlainOptions } from "../schemas/options.js";
import { describeProblems, validator } from "../schemas/validate.js";
import type { Adapter, Source } from "../storage/index.js";
import type { Authorize } from "./access.js";
import type { ResolveUser } from "./caller.js";
import { type Logger, silentLogger } from "./logger.js";
import type { BeforePublish } from "./publishing/policy.js";

/** What `createRegistry` takes. */
export interface RegistryOptions extends Omit<PlainOptions, "access"> {
  /** An adapter, or a bare source for a read-only index. */
  storage: Adapter | Source;
  /** Further sources behind the storage. The first to hold a name owns it. */
  sources?: readonly Source[];
  access?: NonNullable<PlainOptions["access"]> & {
    authorize?: Authorize;
    resolveUser?: ResolveUser;
  };
  beforePublish?: BeforePublish;
  /** A pino-shaped logger. Without one, nothing is logged. */
  logger?: Logger;
}

/** The options once checked, with their defaults filled in. */
export interface Settings extends RegistryOptions {
  readonly serviceName: string;
  /** The service's own name, then `pypi`, which is the only one that real clients know. */
  readonly serviceNames: readonly string[];
  readonly sources: readonly Source[];
  readonly limits: Limits;
  readonly logger: Logger;
}

const SOURCE_METHODS = ["listProjects", "getProject", "openBlob"];
const WRITING_METHODS = [
  "putBlob",
  "listBlobs",
  "deleteBlob",
  "getRecord",
  "listRecords",
  "readJournal",
  "lastPosition",
  "commit",
];

const DEFAULT_LIMITS = Object.fromEntries(
  Object.entries(limitsSchema.properties).map(([name, schema]) => [name, schema.default]),
) as Limits;

const checkOptions = optionsCheck(optionsSchema, [
  "storage",
  "sources",
  "access",
  "beforePublish",
  "logger",
]);
const checkAccess = optionsCheck(
  optionsSchema.properties.access,
  ["authorize", "resolveUser"],
  "access",
);

/** Checks the options. A wrong one throws a TypeError that names it. */
export function resolveSettings(options: RegistryOptions | undefined): Settings {
  if (!options?.storage) throw optionError("storage is required, such as memoryAdapter()");
  checkOptions(options);
  const { storage, sources = [], beforePublish, logger = silentLogger, access = {} } = options;
  checkAccess(access);
  requireMethods("storage", storage, SOURCE_METHODS);
  if (isAdapter(storage)) requireMethods("storage", storage, WRITING_METHODS);
  if (!Array.isArray(sources)) throw optionError("sources must be an array");
  sources.forEach((source, index) => requireMethods(`sources[${index}]`, source, SOURCE_METHODS));
  requireMethods("logger", logger, Object.keys(silentLogger));
  checkHook("access.authorize", access.authorize);
  checkHook("access.resolveUser", access.resolveUser);
  checkHook("beforePublish", beforePublish);

  const { serviceName = "registry", limits = {} } = options;
  const givenLimits = Object.entries(limits).filter(([, value]) => value !== undefined);
  return {
    ...options,
    serviceName,
    serviceNames: [...new Set([serviceName, "pypi"])],
    sources,
    limits: { ...DEFAULT_LIMITS, ...Object.fromEntries(givenLimits) },
    logger,
  };
}

/** Tells an adapter from a bare source. */
export function isAdapter(storage: Adapter | Source): storage is Adapter {
  return WRITING_METHODS.some((method) => method in storage);
}

/** The error for a wrong option. The problem starts with the option's name. */
export function optionError(problem: string): TypeError {
  return new TypeError(`Invalid express-pypi option: ${problem}.`);
}

/**
 * Makes a check that throws for an unknown or wrong option. Those in `checkedElsewhere` hold code.
 * Each option's schema is compiled when it is first given, so that a start pays for no others.
 */
export function optionsCheck(
  { properties }: TObject,
  checkedElsewhere: readonly string[],
  parent?: string,
): (options: unknown) => void {
  const prefix = parent === undefined ? "" : `${parent}.`;
  const known = [...new Set([...checkedElsewhere, ...Object.keys(properties)])];
  const checks = new Map(
    Object.entries(properties)
      .filter(([name]) => !checkedElsewhere.includes(name))
      .map(([name, schema]) => [name, validator(Type.Object({ [name]: schema }))]),
  );
  return (options) => {
    if (typeof options !== "object" || options === null || Array.isArray(options)) {
      throw optionError(`${parent ?? "options"} must be an object (of ${known.join(", ")})`);
    }
    const problems = Object.keys(options).flatMap((name) => {
      const message = `is not known (the keys here are ${known.join(", ")})`;
      if (!known.includes(name)) return [{ field: name, message }];
      const checked = checks.get(name)?.(options);
      return checked?.ok === false ? checked.problems : [];
    });
    if (problems.length === 0) return;
    const named = problems.map(({ field, message }) => ({ field: prefix + field, message }));
    throw optionError(describeProblems(named));
  };
}

/** Throws unless an optional hook is absent or a function. */
export function checkHook(name: string, hook: unknown): void {
  if (hook !== undefined && typeof hook !== "function") {
    throw optionError(`${name} must be a function`);
  }
}

function requireMethods(name: string, value: unknown, methods: readonly string[]): void {
  const holder = Object(value) as Record<string, unknown>;
  const missing = methods.filter((method) => typeof holder[method] !== "function");
  if (missing.length > 0) throw optionError(`${name} lacks the methods ${missing.join(", ")}`);
}
