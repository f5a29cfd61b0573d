/** The part of a pino logger that the registry uses. */
export interface Logger {
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

const ignore = (): void => undefined;

/** The default: it writes nothing. */
export const silentLogger: Logger = { info: ignore, warn: ignore, error: ignore };
