import sanitizeHtml, { type Attributes, type Tag, type Transformer } from "sanitize-html";
import { EXTERNAL_REL, webAddress } from "../html.js";

/** No id of the page starts with this, and no name that a script could look up. */
const ID_PREFIX = "readme-";

/** The page has the `h1`, and the section that holds the description an `h2`. */
const TOP_HEADING = 3;
const DEEPEST_NESTING = 40;
const HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"];

/**
 * None of these loads anything. Nor does any enclose the description on the page: a browser mends
 * bad nesting in its own way, and an end tag that it finds left over would close ours.
 */
const TAGS = (
  "a abbr b blockquote br code dd del details dl dt em h3 h4 h5 h6 hr i ins kbd li ol p pre q s " +
  "samp span strong sub summary sup table tbody td tfoot th thead tr ul var"
).split(" ");

/** Keeps the text and structure of uploaded HTML, and nothing that runs, loads or restyles. */
export function sanitize(html: string): string {
  const idFor = idMaker();
  const levelFor = headingLeveller();
  let openLinks = 0;
  const heading: Transformer = (name, { id }) => ({ tagName: levelFor(name), attribs: idFor(id) });
  const scrolling: Transformer = (tagName) => ({ tagName, attribs: { tabindex: "0" } });
  return sanitizeHtml(html, {
    allowedTags: TAGS,
    allowedAttributes: {
      ...Object.fromEntries(HEADINGS.map((name) => [name, ["id"]])),
      a: ["href", "rel", "id", "class"],
      span: ["id", "class"],
      abbr: ["title"],
      details: ["open"],
      ol: ["start"],
      pre: ["tabindex"],
      table: ["tabindex"],
      td: ["align", "colspan", "rowspan"],
      th: ["align", "colspan", "rowspan"],
    },
    allowedSchemes: ["http", "https"],
    allowProtocolRelative: false,
    nestingLimit: DEEPEST_NESTING,
    onOpenTag: (name) => (openLinks += Number(name === "a")),
    onCloseTag: (name) => (openLinks -= Number(name === "a")),
    transformTags: {
      ...Object.fromEntries(HEADINGS.map((name) => [name, heading])),
      a: (_, { href = "", id, name }) => link(href, idFor(id ?? name)),
      img: (_, { src = "", alt = "" }) => ({
        ...link(openLinks > 0 ? "" : (webAddress(src) ?? ""), { class: "image" }),
        text: alt.trim() || "Image",
      }),
      span: (tagName, { id }) => ({ tagName, attribs: idFor(id) }),
      div: "p",
      pre: scrolling,
      table: scrolling,
      td: cell,
      th: cell,
    },
  });
}

function link(target: string, attribs: Attributes): Tag {
  if (/^#./.test(target)) {
    const href = `#${ID_PREFIX}${target.slice(1).toLowerCase()}`;
    return { tagName: "a", attribs: { ...attribs, href } };
  }
  const href = webAddress(target);
  if (href === undefined) return { tagName: "span", attribs };
  return { tagName: "a", attribs: { ...attribs, href, rel: EXTERNAL_REL } };
}

/** Markdown aligns a column with a style, which the page's policy forbids. */
function cell(tagName: string, attribs: Attributes): Tag {
  const align = /^text-align:(\w+)$/.exec(attribs.style ?? "")?.[1];
  return { tagName, attribs: align ? { align } : attribs };
}

/** Makes ids that are ours to give, numbering repeats as GitHub does. */
function idMaker(): (wanted: string | undefined) => Attributes {
  const repeats = new Map<string, number>();
  return (wanted): Attributes => {
    if (!wanted) return {};
    const base = ID_PREFIX + wanted.toLowerCase().replace(/\s/g, "-");
    let count = repeats.get(base) ?? 0;
    let id = base;
    while (repeats.has(id)) id = `${base}-${(count += 1)}`;
    repeats.set(id, 0).set(base, count);
    return { id };
  };
}

/** Fits headings under the page's own, with no level skipped. */
function headingLeveller(): (name: string) => string {
  let outline: string[] = [];
  return (name) => {
    outline = [...outline.filter((outer) => outer < name), name];
    return `h${Math.min(6, TOP_HEADING + outline.length - 1)}`;
  };
}
