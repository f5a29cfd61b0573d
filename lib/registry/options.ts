import { type Limits, limitsSchema, optionsSchema, type PlainOptions } from "../schemas/options.js";
import { type Checked, describeProblems, validator } from "../schemas/validate.js";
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

const checkPlainOptions = validator(optionsSchema);

/** Checks the options. A wrong one throws a TypeError that names it. */
export function resolveSettings(options: RegistryOptions | undefined): Settings {
  if (!options?.storage) throw optionError("storage is required, such as memoryAdapter()");
  const { storage, sources = [], beforePublish, logger = silentLogger, access, ...plain } = options;
  if (access !== undefined && (typeof access !== "object" || access === null)) {
    throw optionError('access must be an object, such as { read: "authenticated" }');
  }
  const { authorize, resolveUser, ...plainAccess } = access ?? {};
  acceptOptions(checkPlainOptions({ ...plain, access: plainAccess }));
  requireMethods("storage", storage, SOURCE_METHODS);
  if (isAdapter(storage)) requireMethods("storage", storage, WRITING_METHODS);
  if (!Array.isArray(sources)) throw optionError("sources must be an array");
  sources.forEach((source, index) => requireMethods(`sources[${index}]`, source, SOURCE_METHODS));
  requireMethods("logger", logger, Object.keys(silentLogger));
  checkHook("access.authorize", authorize);
  checkHook("access.resolveUser", resolveUser);
  checkHook("beforePublish", beforePublish);

  const { serviceName = "registry", limits = {} } = plain;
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

/** Throws if options failed their schema. */
export function acceptOptions(checked: Checked<unknown>): void {
  if (!checked.ok) throw optionError(describeProblems(checked.problems));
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
