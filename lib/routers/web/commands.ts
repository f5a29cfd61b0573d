import type { Request } from "express";
import { absoluteMountOf } from "../../http/links.js";
import type { Site } from "../../http/site.js";
import { isClosed } from "../../registry/index.js";
import { type Content, type Markup, markup } from "./html.js";

/** What Poetry calls this index in the lines to paste. */
export const SOURCE_NAME = "private";

const MAKE_A_TOKEN = markup`<a href="account/">Make an API token</a>`;

/** The index's absolute URL, with all that a shell could act on percent-encoded: Host is the client's. */
export function indexUrlOf(site: Site, request: Request): string {
  return defuse(absoluteMountOf(site, request));
}

/** The line that installs a requirement with pip. */
export function pipInstall(indexUrl: string, requirement: string): Markup {
  return command(`pip install --index-url ${word(`${indexUrl}/simple/`)} ${word(requirement)}`);
}

/** The lines that add a requirement to a project with uv, and with Poetry. */
export function uvAndPoetry(indexUrl: string, requirement: string): Content {
  const [simple, wanted] = [word(`${indexUrl}/simple/`), word(requirement)];
  const poetry = [
    `poetry source add ${SOURCE_NAME} ${simple}`,
    `poetry add --source ${SOURCE_NAME} ${wanted}`,
  ];
  return [
    tool("uv", command(`uv add --default-index ${simple} ${wanted}`)),
    tool("Poetry", command(...poetry)),
  ];
}

/** How to install with each client, and how to authenticate when reading is closed. */
export function installHelp(site: Site, indexUrl: string): Markup {
  return markup`<section id="install">
    <h2>Install</h2>
    ${tool("pip", pipInstall(indexUrl, "PACKAGE"))}
    ${uvAndPoetry(indexUrl, "PACKAGE")}
    ${isClosed(site.index) && credentialsHelp(site, indexUrl)}
  </section>`;
}

/** How to publish with each client. A bare source takes no uploads. */
export function publishHelp(site: Site, indexUrl: string): Content {
  if (site.index.adapter === undefined) return undefined;
  if (!site.index.takesUploads) {
    return markup`<section id="publish"><h2>Publish</h2>
      <p class="note">This index takes no uploads. Upload to another index, then promote the release.</p>
    </section>`;
  }
  const legacy = word(`${indexUrl}/legacy/`);
  const twine = `twine upload --username __token__ --repository-url ${legacy} dist/*`;
  return markup`<section id="publish">
    <h2>Publish</h2>
    <p class="note">${site.web.forms ? MAKE_A_TOKEN : "Ask whoever runs this index for an API token"}, and put it in the variable
      <code>TOKEN</code>. Build your project into <code>dist/</code>, then upload it.</p>
    ${tool("twine", command(`TWINE_PASSWORD="$TOKEN" ${twine}`))}
    ${tool("uv", command(`UV_PUBLISH_TOKEN="$TOKEN" uv publish --publish-url ${legacy}`))}
    ${tool(
      "Poetry",
      command(
        `poetry config repositories.${SOURCE_NAME} ${legacy}`,
        `POETRY_PYPI_TOKEN_${SOURCE_NAME.toUpperCase()}="$TOKEN" poetry publish --repository ${SOURCE_NAME}`,
      ),
    )}
  </section>`;
}

function credentialsHelp({ index }: Site, indexUrl: string): Markup {
  const hostname = URL.canParse(indexUrl) ? new URL(indexUrl).hostname : "HOST";
  const host = defuse(hostname).replace(/[[\]]/g, "");
  const login = index.adapter ? "__token__ password TOKEN" : "USER password PASSWORD";
  return markup`<h3 class="tool" id="credentials">Credentials</h3>
    <p class="note">This index is private. pip, uv and Poetry all read this line from
      <code>~/.netrc</code>. Fill in ${index.adapter ? "your API token" : "your own credentials"}.</p>
    <pre class="paste"><code>${boxed(`machine ${host} login ${login}`)}</code></pre>`;
}

/** Lines to paste, under the name of their client. */
export function tool(name: string, lines: Markup): Markup {
  return markup`<h3 class="tool">${name}</h3>${lines}`;
}

/** Lines for a shell, which one click selects. */
export function command(...lines: string[]): Markup {
  const shown = lines.map((line, index) => [
    index > 0 && "\n",
    markup`<code>${boxed(line)}</code>`,
  ]);
  return markup`<pre class="paste command">${shown}</pre>`;
}

/** Each word is a box, so that a line wraps between words and not after an option's dashes. */
function boxed(line: string): Content {
  return line.split(" ").map((text, index) => [index > 0 && " ", markup`<span>${text}</span>`]);
}

/** Text as one word of a shell. */
export function word(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function defuse(url: string): string {
  return url.replace(/[^\w@%+=:,./~[\]-]+/g, (unsafe) =>
    Buffer.from(unsafe).toString("hex").toUpperCase().replace(/../g, "%$&"),
  );
}
