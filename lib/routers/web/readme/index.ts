import { runInNewContext } from "node:vm";
import type { CoreMetadata } from "../../../python/metadata.js";
import { clip, counted } from "../format.js";
import { Markup, markup } from "../html.js";

/** Of a longer description, only this many characters are shown. */
const MOST_CHARACTERS = 200_000;

/** Real descriptions need a few hundredths of this. */
const MOST_MILLISECONDS = 1000;

/** A release's description: Markdown rendered and sanitised, and any other type as plain text. */
export async function renderReadme({
  description = "",
  descriptionContentType = "",
}: Partial<CoreMetadata>): Promise<Markup> {
  if (description.trim() === "")
    return markup`<p class="empty">There is no description to show.</p>`;
  const text = clip(description.replace(/^\uFEFF/, ""), MOST_CHARACTERS);
  const isMarkdown = /^\s*text\/markdown\s*(;|$)/i.test(descriptionContentType);
  const rendered = isMarkdown ? await renderInTime(text) : undefined;
  const notes = [
    isMarkdown && !rendered && "This Markdown is too complex to render, so it is shown as text.",
    description.length > MOST_CHARACTERS &&
      `Only the first ${counted(MOST_CHARACTERS, "character")} are shown.`,
  ];
  return markup`${notes.map((note) => note && markup`<p class="note">${note}</p>`)}
    <article class="readme">${rendered ?? markup`<pre class="prose">${text}</pre>`}</article>`;
}

/** Parsers are slow on some crafted text. `vm` is no sandbox here, only a way to stop them. */
async function renderInTime(text: string): Promise<Markup | undefined> {
  const { markdownToSafeHtml } = await import("./markdown.js");
  try {
    const context = { render: () => markdownToSafeHtml(text) };
    const html: unknown = runInNewContext("render()", context, { timeout: MOST_MILLISECONDS });
    return typeof html === "string" ? new Markup(html) : undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return undefined;
    throw error;
  }
}
