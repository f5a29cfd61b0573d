/** Text in the e-mail-like format of core metadata. */
export interface Message {
  /** By lower-case name, each value in the order met. A folded value keeps its line breaks. */
  readonly headers: ReadonlyMap<string, readonly string[]>;
  readonly body: string;
}

/**
 * Splits headers from body where Python's `email` parser does, so that we see what pip sees: at
 * the first line that is neither a header nor indented.
 */
export function parseMessage(source: string): Message {
  const text = source.replace(/\r\n?/g, "\n").trimStart();
  const headerStart = /([!-9;-~]+):/y;
  const headerEnd = /\n(?![ \t])|$/g;
  const headers = new Map<string, string[]>();

  let position = 0;
  for (let found = headerStart.exec(text); found?.[1]; found = headerStart.exec(text)) {
    headerEnd.lastIndex = headerStart.lastIndex;
    const end = headerEnd.exec(text)?.index ?? text.length;
    const name = found[1].toLowerCase();
    const values = headers.get(name) ?? [];
    values.push(text.slice(headerStart.lastIndex, end));
    headers.set(name, values);
    position = headerStart.lastIndex = end + 1;
  }
  return { headers, body: text.slice(position).replace(/^\n/, "") };
}

/** A folded value as one line, with any trailing blanks, as twine would send it. */
export function unfoldProse(value: string): string {
  return value.replace(/\n[ \t]*/g, " ").trimStart();
}

/** A folded value as one line, trimmed. */
export function unfoldLine(value: string): string {
  return unfoldProse(value).trimEnd();
}

/** A folded value with its line breaks and its own indentation, less the margin that folded it. */
export function unfoldText(value: string): string {
  // The specification's margin is seven spaces and a bar; most tools write eight spaces.
  const isBarred = !/\n(?! {7}\|)/.test(value);
  return value.replace(isBarred ? /\n {7}\|/g : /\n(?: {1,8}|\t)/g, "\n").trim();
}
