import escapeHtml from "escape-html";
import type * as Library from "rst-compiler";
import { alertClass, alertTitle } from "./alerts.js";

const QUIET = { disableWarnings: true, disableErrors: true };
const ADMONITIONS = "attention caution danger error hint important note tip warning".split(" ");
const TITLED = ["admonition", "topic", "sidebar"];
const QUOTATIONS = ["epigraph", "highlights", "pull-quote"];
const UNSEEN = ["sectnum", "section-numbering", "title", "default-role"];
const VERBATIM = ["sourcecode", "parsed-literal", "math"];

/** A term and its definition. The library must be told how far a definition is indented. */
const DEFINITION = /^(?!\d+[.)] )[\w`].*\n( {2,4})\S/m;

/** The library throws at text such as `&amp;`, so a noncharacter stands in for each ampersand. */
const AMPERSAND = "\uFDD0";

/** Loads the optional library, and gives a function that makes HTML which is not yet safe. */
export async function loadRst(): Promise<((text: string) => string) | undefined> {
  const library = await import("rst-compiler").catch(() => undefined);
  return library && ((text) => rstToHtml(library, text));
}

function rstToHtml({ RstToHtmlCompiler }: typeof Library, text: string): string {
  const compiler = new RstToHtmlCompiler();
  addMarkup(compiler);
  const source = text
    .split(/\r\n?|\n/)
    .map((line) => expandTabs(line).trimEnd())
    .join("\n")
    .replace(/&(?=#?\w+;)/g, AMPERSAND);
  const options = {
    ...QUIET,
    inputIndentSize: DEFINITION.exec(source)?.[1]?.length ?? 4,
    parseFirstFieldListAsDocumentMeta: false,
    directivesWithRawText: [...VERBATIM],
    directivesWithInitContent: [...VERBATIM, ...TITLED],
  };
  const { body } = compiler.compile(source, options, QUIET);
  return body.replaceAll(AMPERSAND, "&amp;").replaceAll('href="/index#', 'href="#');
}

/** Adds the markup of docutils that the library lacks, or shows in a way that needs its styles. */
function addMarkup(compiler: Library.RstCompiler): void {
  compiler.useDirectiveGenerator({
    directives: [...ADMONITIONS, ...TITLED, ...QUOTATIONS],
    generate(output, { directive, initContentText, children }) {
      const look = QUOTATIONS.includes(directive) ? "" : alertClass(directive);
      output.writeLine(`<blockquote class="${look}">`);
      if (ADMONITIONS.includes(directive)) output.writeLine(alertTitle(directive));
      if (TITLED.includes(directive)) {
        output.writeLine(`<strong>${escapeHtml(initContentText)}</strong>`);
      }
      output.visitNodes(children);
      output.writeLine("</blockquote>");
    },
  });
  compiler.useDirectiveGenerator({
    directives: VERBATIM,
    generate: (output, { rawBodyText, initContentText }) =>
      output.writeText(`<pre>${escapeHtml(rawBodyText || initContentText)}</pre>`),
  });
  compiler.useDirectiveGenerator({ directives: UNSEEN, generate: () => undefined });
  const code = (output: Library.RstGeneratorState, node: Library.RstText): void =>
    output.writeText(`<code>${escapeHtml(node.rawTextContent)}</code>`);
  compiler.useInterpretedTextGenerator({ roles: ["math", "literal"], generate: code });
  compiler.useNodeGenerator({ nodeType: "InlineLiteral", generate: code });
}

function expandTabs(line: string): string {
  return line.split("\t").reduce((done, next) => done + " ".repeat(8 - (done.length % 8)) + next);
}
