import escapeHtml from "escape-html";

/** HTML that is safe to send. Only {@link markup} and the README's sanitiser make it. */
export class Markup {
  constructor(readonly html: string) {}
}

/** What a template takes. Text is escaped, lists are joined, and `false` or nothing is left out. */
export type Content = Markup | string | number | false | null | undefined | readonly Content[];

/** A template that escapes every value. Put attribute values in double quotes. */
export function markup(literals: TemplateStringsArray, ...values: Content[]): Markup {
  const parts = literals.map(
    (literal, index) => literal.replace(/\n\s+/g, "\n") + toHtml(values[index]),
  );
  return new Markup(parts.join(""));
}

/** What every link to somebody else's address carries. */
export const EXTERNAL_REL = "nofollow noopener noreferrer";

/** The address that a browser would follow, if the text is an absolute http(s) URL. */
export function webAddress(text: string): string | undefined {
  return /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text).href : undefined;
}

/** A link to an address from an upload or an advisory. Any but http(s) gives the label alone. */
export function externalLink(url: string, label: Content): Markup {
  const href = webAddress(url);
  return href ? markup`<a href="${href}" rel="${EXTERNAL_REL}">${label}</a>` : markup`${label}`;
}

function toHtml(content: Content): string {
  if (content instanceof Markup) return content.html;
  if (content === false || content === null || content === undefined) return "";
  return typeof content === "object" ? content.map(toHtml).join("") : escapeHtml(String(content));
}
