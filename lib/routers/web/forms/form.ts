import type { RegistryError } from "../../../registry/index.js";
import { type Content, type Markup, markup } from "../html.js";
import { type Field, fieldMarkup } from "./fields.js";
import type { Refusal, Visit } from "./page.js";

/** A form that is posted to the page that it is on. */
export interface Form {
  /** The name of the page's action. */
  readonly intent: string;
  /** What it acts on, when the page has one such form for each of several things. */
  readonly about?: Readonly<Record<string, string>>;
  readonly fields?: readonly (Field | false)[];
  /** The words on its button. */
  readonly submit: string;
  /** The button's name for a screen reader, where many have the same words. */
  readonly submitLabel?: string;
  readonly look?: "primary" | "quiet" | "danger";
}

/** Renders a form. If it has just been refused, it has the reason and what was typed. */
export function form(visit: Visit, spec: Form): Markup {
  const { intent, about, fields = [], submit, submitLabel, look = "primary" } = spec;
  const refusal = refusalOf(visit, spec);
  // The page itself says why a bare button was refused, since a row has no room for it.
  const tells = refusal && fields.length > 0;
  if (tells) refusal.isShown = true;
  const hidden = Object.entries({ intent, ...about }).map(
    ([name, value]) => markup`<input type="hidden" name="${name}" value="${value}">`,
  );
  return markup`<form method="post" class="${fields.length > 0 ? "fields" : "bare"}">${hidden}
    ${tells && refusalNotice({ message: inFormsWords(refusal.error, fields) })}
    ${fields.map((field) => field && fieldMarkup(field, visit.newId(), refusal))}
    <button class="button ${look}"${submitLabel && markup` aria-label="${submitLabel}"`}>${submit}</button>
  </form>`;
}

/** A form that stays folded away until it is wanted, or has been refused. */
export function foldedForm(visit: Visit, summary: Content, spec: Form, intro?: Content): Markup {
  return markup`<details class="folded"${refusalOf(visit, spec) && markup` open`}>
    <summary>${summary}</summary>${intro && markup`<p class="note">${intro}</p>`}${form(visit, spec)}
  </details>`;
}

/** A form that narrows a list. It only reads. */
export function filterForm(visit: Visit, fields: readonly Field[]): Markup {
  return markup`<form class="filters">${fields.map((field) => fieldMarkup(field, visit.newId()))}
    <button class="button quiet">Filter</button></form>`;
}

/** Says why nothing was changed. It takes the focus, which scrolls to it without a script. */
export function refusalNotice({ message }: Pick<RegistryError, "message">): Markup {
  return markup`<p class="notice danger" role="alert" tabindex="-1" autofocus>${message}</p>`;
}

function refusalOf({ refusal }: Visit, { intent, about }: Form): Refusal | undefined {
  const isSame = ([name, value]: [string, string]): boolean =>
    refusal?.typed.all(name)[0] === value;
  return Object.entries({ intent, ...about }).every(isSame) ? refusal : undefined;
}

/** A schema's refusal names fields as the API does, such as `projects[1]`. People see labels. */
function inFormsWords(
  { message, problems = [] }: RegistryError,
  fields: readonly (Field | false)[],
): string {
  const sentences = problems.map(({ field: path, message: fault }) => {
    const [name, entry] = path.split(/[[\]]/);
    const field = fields.find((each) => each && each.name === name);
    if (!field || typeof field.label !== "string" || fault === message) return undefined;
    const label = `“${field.label.replace(" (optional)", "")}”`;
    return `${entry === undefined ? label : `Entry ${Number(entry) + 1} of ${label}`} ${fault}.`;
  });
  return sentences.length > 0 && sentences.every(Boolean) ? sentences.join(" ") : message;
}
