import markdownIt, { type Token } from "markdown-it";
import footnote from "markdown-it-footnote";
import { alertClass, alertTitle } from "./alerts.js";
import { slugOf } from "./sanitize.js";

const LONGEST_ATTRIBUTE = 2000;
const TASK = /^\[([ xX])\](?=\s)/;
const ALERT = /^\[!(note|tip|important|warning|caution)\][ \t]*(\n|$)/i;

/** HTML for GitHub's flavour of Markdown. It is not yet safe. */
export function markdownToHtml(text: string): string {
  // A parser of its own, because a run that is stopped halfway could leave a shared one broken.
  const parser = markdownIt({ html: true, linkify: true }).use(footnote);
  parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
  // The sanitiser judges addresses, and keeps the label of a link that it refuses.
  parser.validateLink = () => true;
  parser.core.ruler.after("block", "markers", ({ tokens }) => tokens.forEach(replaceMarker));
  const notes = {};
  const tokens = parser.parse(text, notes);
  tokens.forEach((token, index) => {
    if (token.type === "heading_open") token.attrSet("id", slugOf(textOf(tokens[index + 1])));
    token.children?.forEach(dropLongAttributes);
  });
  return parser.renderer.render(tokens, parser.options, notes);
}

/** Turns the `[x]` that starts an item into a box, and the `[!NOTE]` of a quotation into a title. */
function replaceMarker(token: Token, index: number, tokens: Token[]): void {
  if (token.type !== "inline" || tokens[index - 1]?.type !== "paragraph_open") return;
  const parent = tokens[index - 2];
  if (parent?.type === "list_item_open") {
    token.content = token.content.replace(
      TASK,
      (_, mark) => `<input type="checkbox"${mark === " " ? "" : " checked"}>`,
    );
  } else if (parent?.type === "blockquote_open") {
    token.content = token.content.replace(ALERT, (_, kind: string, lineEnd: string) => {
      parent.attrSet("class", alertClass(kind));
      return alertTitle(kind) + (lineEnd && "<br>\n");
    });
  }
}

function dropLongAttributes(token: Token): void {
  token.attrs &&= token.attrs.filter(([, value]) => String(value).length <= LONGEST_ATTRIBUTE);
}

function textOf(heading: Token | undefined): string {
  return (heading?.children ?? [])
    .filter(({ type }) => type === "text" || type === "code_inline")
    .map(({ content }) => content)
    .join("");
}
