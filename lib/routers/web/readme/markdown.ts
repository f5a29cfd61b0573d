import markdownIt, { type Token } from "markdown-it";
import { sanitize } from "./sanitize.js";

/** Reference links and ragged tables can turn a little Markdown into a great deal of HTML. */
const MOST_HTML_CHARACTERS = 2_000_000;
const LONGEST_ATTRIBUTE = 2000;

/** Sanitised HTML for some Markdown, or `undefined` if there would be too much of it. */
export function markdownToSafeHtml(text: string): string | undefined {
  // A parser of its own, because a run that is stopped halfway could leave a shared one broken.
  const parser = markdownIt({ html: true, linkify: true });
  parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
  // The sanitiser judges addresses, and keeps the label of a link that it refuses.
  parser.validateLink = () => true;
  const tokens = parser.parse(text, {});
  tokens.forEach((token, index) => {
    if (token.type === "heading_open") token.attrSet("id", slugOf(tokens[index + 1]));
    token.children?.forEach(dropLongAttributes);
  });
  const html = parser.renderer.render(tokens, parser.options, {});
  return html.length > MOST_HTML_CHARACTERS ? undefined : sanitize(html);
}

function dropLongAttributes(token: Token): void {
  token.attrs &&= token.attrs.filter(([, value]) => String(value).length <= LONGEST_ATTRIBUTE);
}

/** The anchor that GitHub gives a heading, which is what tables of contents link to. */
function slugOf(heading: Token | undefined): string {
  return (heading?.children ?? [])
    .filter(({ type }) => type === "text" || type === "code_inline")
    .map(({ content }) => content.toLowerCase().replace(/[^\p{L}\p{M}\p{N} _-]/gu, ""))
    .join("")
    .replaceAll(" ", "-");
}
