import { once } from "node:events";
import { mkdir, writeFile } from "node:fs/promises";
import http from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { TOOLS_BIN } from "./install.js";

let refusingProxy: Promise<string> | undefined;

/** Poetry's default index cannot be set, so all that is not loopback goes to a proxy that refuses. */
async function startRefusingProxy(): Promise<string> {
  const refusal = "Tests may not leave this machine";
  const proxy = http.createServer((_request, response) => response.writeHead(403, refusal).end());
  proxy.on("connect", (_request, socket) => {
    socket.on("error", () => socket.destroy()).end(`HTTP/1.1 403 ${refusal}\r\n\r\n`);
  });
  await once(proxy.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
}

/** Makes an empty folder the default index, in files, so that flags and variables still win. */
async function writeDefaults(home: string): Promise<void> {
  const emptyIndex = path.join(home, ".empty-index");
  await mkdir(emptyIndex, { recursive: true });
  const url = pathToFileURL(emptyIndex).href;
  const files = {
    "pip/pip.conf": `[global]\nindex-url = ${url}\n`,
    "uv/uv.toml": `index-url = "${url}"\n`,
    "pdm/config.toml": `[pypi]\nurl = "${url}"\n`,
  };
  for (const [name, text] of Object.entries(files)) {
    const file = path.join(home, ".config", name);
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(file, text, { flag: "wx" }).catch((error) => {
      if (error.code !== "EEXIST") throw error;
    });
  }
}

/** An environment that inherits nothing, keeps all state in `home`, and reaches only loopback. */
export async function toolEnvironment(home: string): Promise<NodeJS.ProcessEnv> {
  await writeDefaults(home);
  const proxy = await (refusingProxy ??= startRefusingProxy());
  return {
    PATH: `${TOOLS_BIN}:/usr/bin:/bin`,
    HOME: home,
    LANG: "C.UTF-8",
    NO_COLOR: "1",
    // Keeps messages on one line, where tests can find them.
    COLUMNS: "1000",
    http_proxy: proxy,
    https_proxy: proxy,
    no_proxy: "127.0.0.1,localhost,::1",
    PYTHON_KEYRING_BACKEND: "keyring.backends.null.Keyring",
    PIP_DISABLE_PIP_VERSION_CHECK: "1",
    PIP_NO_INPUT: "1",
    PIP_ROOT_USER_ACTION: "ignore",
    UV_PYTHON_DOWNLOADS: "never",
    UV_NO_PROGRESS: "1",
    TWINE_NON_INTERACTIVE: "1",
    POETRY_KEYRING_ENABLED: "false",
    POETRY_VIRTUALENVS_IN_PROJECT: "true",
    PDM_CHECK_UPDATE: "false",
    PDM_NON_INTERACTIVE: "1",
  };
}
