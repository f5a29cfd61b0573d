import { bearer, startIndex } from "../../support/start-index.js";

/** The shape of the headers that these clients send. */
export const PIP =
  'pip/26.2.1 {"ci":null,"cpu":"x86_64","implementation":{"name":"CPython","version":"3.12.3"},"installer":{"name":"pip","version":"26.2.1"},"python":"3.12.3","system":{"name":"Linux","release":"6.1.0"}}';
export const UV_IN_CI =
  'uv/0.12.21 {"installer":{"name":"uv","version":"0.12.21","subcommand":["sync"]},"python":"3.12.3","system":{"name":"Linux","release":"6.1.0"},"cpu":"x86_64","ci":true}';
export const POETRY = "poetry/2.5.1 CPython/3.12.3 Linux/6.1.0";

/** An index that records downloads, with a way to fetch a file and a log of warnings and errors. */
export async function startRecording(options = {}) {
  const logged = [];
  const log = (fields, message) => void logged.push({ ...fields, message });
  const logger = { info() {}, warn: log, error: log };
  const index = await startIndex({ downloads: true, logger, ...options });
  return {
    ...index,
    logged,
    /** GETs a file as pip. `under` is the path of a named index. */
    fetch({ filename }, token?, headers = {}, under = "") {
      return index.request
        .get(`${under}/packages/${filename.split("-")[0].replaceAll("_", "-")}/${filename}`)
        .set({ "User-Agent": PIP, ...(token && bearer(token)), ...headers });
    },
    list: (project = "demo", more = {}) => index.registry.downloads.list({ project, ...more }),
  };
}

export const totalOf = (rows) => rows.reduce((sum, { count }) => sum + count, 0);
