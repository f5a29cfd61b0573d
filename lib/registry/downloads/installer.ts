/** The program that fetched a file, by its own account. */
export interface Installer {
  /** In lower case, such as `pip`. It is `other` when the header names none that can be read. */
  readonly installer: string;
  readonly installerVersion: string | null;
  /** Whether it said that it runs in continuous integration. Only pip and uv say. */
  readonly ci: boolean;
}

/** Stands for a header that cannot be read, and for installers past the limit of a row. */
export const OTHER_INSTALLER: Installer = { installer: "other", installerVersion: null, ci: false };

/** pip's header, the longest of the real ones, has about 500 characters. */
export const LONGEST_USER_AGENT = 2048;

const PRODUCT = /^([a-z][\w.-]{0,31})(?:\/(\d[\w.+!-]{0,23})(?= |$)|(?=[/ ]|$))/i;

/** Reads a `User-Agent` header: `NAME/VERSION`, after which pip and uv put JSON, and Poetry words. */
export function readInstaller(userAgent: string): Installer {
  if (userAgent.length > LONGEST_USER_AGENT) return OTHER_INSTALLER;
  const [product, name, version] = PRODUCT.exec(userAgent) ?? [];
  if (product === undefined || name === undefined) return OTHER_INSTALLER;
  const installer = name.toLowerCase();
  // Every browser calls itself Mozilla/5.0.
  if (installer === "mozilla") return { ...OTHER_INSTALLER, installer: "browser" };
  const ci = saysCi(userAgent.slice(product.length).trimStart());
  // A piece of a string keeps all of that string in memory, and a clone does not.
  return structuredClone({ installer, installerVersion: version ?? null, ci });
}

function saysCi(details: string): boolean {
  if (!details.startsWith("{")) return false;
  try {
    return (JSON.parse(details) as { ci?: unknown }).ci === true;
  } catch {
    return false;
  }
}
