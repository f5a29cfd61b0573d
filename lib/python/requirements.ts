const IDENTIFIER = /[a-z\d][\w.-]*\b/iy;
const URL = /[^ \t]+/y;
const COMMA = /,/y;
const COMMAS = /,[, \t]*/y;
const OPEN = /\(/y;
const CLOSE = /\)/y;
const END = /$/y;

// Wider than PEP 440, for what published files hold: `>=3.6.*`, `>=2011k`, `>=1.0+cpu`, `>dev`.
const COMPARISON = /===\s*[^\s;),]*|(?:[=!~<>]=|[<>])\s*(?:v?\d[\w.*+!-]*|dev\b)/iy;
// Metadata 1.2 allowed a version with no operator: `Requires-Dist: zope.interface (3.1)`.
const BARE_VERSION = /\d[\w.*]*/y;

const MARKER_OPERATOR = /===|[=!~<>]=|[<>]|\bin\b|\bnot[ \t]+in\b/y;
const MARKER_JOINER = /\b(?:and|or)\b/y;
const MARKER_STRING = /'[^'\r\n]*'|"[^"\r\n]*"/y;
const MARKER_VARIABLE = new RegExp(
  `\\b(?:${[
    "python_(?:version|full_version|implementation)",
    "os[._]name",
    "sys[._]platform",
    "platform_(?:release|system)",
    "platform[._](?:version|machine|python_implementation)",
    "implementation_(?:name|version)",
    "extras?",
    "dependency_groups",
  ].join("|")})\\b`,
  "y",
);

/** Steps over the token, and the blanks before it, if it comes next. */
type Take = (token: RegExp) => boolean;

/** Whether this is a set of version specifiers, as in `Requires-Python`. Old forms pass. */
export function isValidSpecifierSet(text: string): boolean {
  return text.split(",").every((clause) => {
    const take = scan(clause.trim());
    takeSpecifiers(take, { bare: true });
    return take(END);
  });
}

/** Whether this is a PEP 508 dependency, as in `Requires-Dist`. URLs and old forms pass. */
export function isValidRequirement(text: string): boolean {
  const take = scan(text);
  return (
    take(IDENTIFIER) &&
    (!take(/\[/y) || takeExtras(take)) &&
    (take(/@/y) ? take(URL) : takeVersions(take)) &&
    (!take(/;/y) || takeMarker(take)) &&
    take(END)
  );
}

function scan(text: string): Take {
  let position = 0;
  return (token) => {
    while (text[position] === " " || text[position] === "\t") position++;
    token.lastIndex = position;
    if (!token.test(text)) return false;
    position = token.lastIndex;
    return true;
  };
}

function takeExtras(take: Take): boolean {
  if (take(IDENTIFIER)) {
    while (take(COMMA)) if (!take(IDENTIFIER)) return false;
  }
  return take(/]/y);
}

function takeVersions(take: Take): boolean {
  const isEnclosed = take(OPEN);
  takeSpecifiers(take, { bare: isEnclosed });
  return !isEnclosed || take(CLOSE);
}

/** Published files leave out commas (`>=2.7 !=3.0.*`) and add spare ones. */
function takeSpecifiers(take: Take, { bare }: { bare: boolean }): void {
  let mayBeBare = bare;
  while (take(COMPARISON) || (mayBeBare && take(BARE_VERSION))) mayBeBare = take(COMMAS) && bare;
}

/** Parentheses are counted, not recursed into, so no depth can exhaust the stack. */
function takeMarker(take: Take): boolean {
  const takeValue = (): boolean => take(MARKER_VARIABLE) || take(MARKER_STRING);
  let depth = 0;
  do {
    while (take(OPEN)) depth++;
    if (!(takeValue() && take(MARKER_OPERATOR) && takeValue())) return false;
    while (depth > 0 && take(CLOSE)) depth--;
  } while (take(MARKER_JOINER));
  return depth === 0;
}
