import { expect } from "vitest";
import { buildWheel } from "../../../lib/testing/distributions.js";
import { bearer, formFor, PIP_ACCEPT, startIndex } from "../../support/start-index.js";

export const mountOf = (index) => (index === "main" ? "" : `/indexes/${index}`);

export const wheel = (name, version, more = {}) => buildWheel({ name, version, ...more });

/** `startIndex` for several indexes, with ways to ask each of them. */
export async function startIndexes(indexes, options = {}) {
  const started = await startIndex({ indexes, ...options });
  const { registry, request } = started;
  const get = (index, path, token?) =>
    request.get(mountOf(index) + path).set(token ? bearer(token) : {});
  const page = (index, name, token?) =>
    get(index, name ? `/simple/${name}/` : "/simple/", token).set("Accept", PIP_ACCEPT);
  return {
    ...started,
    get,
    page,
    as: (index, username = "alice") => registry.index(index).as({ username }),
    /** The names of a project's files, or else the status. */
    async files(index, name, token?) {
      const { status, body } = await page(index, name, token);
      return status === 200 ? body.files.map(({ filename }) => filename) : status;
    },
    /** A file as it downloads. */
    download: (index, name, filename, token?) =>
      get(index, `/packages/${name}/${encodeURIComponent(filename)}`, token).responseType("blob"),
    uploadTo: (index, token, file) =>
      request
        .post(`${mountOf(index)}/legacy/`)
        .auth("__token__", token)
        .field(formFor(file))
        .attach("content", file.content, file.filename),
  };
}

export const namesOf = (...files) => files.map(({ filename }) => filename);

/** Matches a refusal. */
export const refusal = (code, message?) => ({
  code,
  ...(message && { message: expect.stringMatching(message) }),
});
