import { type Content, type Markup, markup } from "../html.js";
import type { Refusal } from "./page.js";

/** One thing to choose. */
export interface Choice {
  readonly value: string;
  readonly label: string;
  readonly hint?: string | undefined;
}

/** One question of a form. It has the name that the operation's input has, so a fault can mark it. */
export interface Field {
  readonly name: string;
  readonly label: Content;
  readonly hint?: Content;
  /** By default a line of prose. Phones leave a `name` as it is typed. */
  readonly kind?: "name" | "number" | "date" | "select" | "radio" | "checkbox";
  readonly choices?: readonly Choice[];
  /** What it holds at first. */
  readonly value?: string | undefined;
  readonly required?: boolean;
}

const INPUT_KINDS: Partial<Record<NonNullable<Field["kind"]>, Markup>> = {
  name: markup` autocapitalize="none" spellcheck="false"`,
  number: markup` inputmode="decimal"`,
  date: markup` type="date"`,
};

/** Renders a field with its label. After a refusal it holds what was typed. */
export function fieldMarkup(field: Field, id: string, refusal?: Refusal): Markup {
  const { name, label, hint, kind, required } = field;
  const values = refusal ? refusal.typed.all(name) : [field.value ?? ""];
  const isAtFault = refusal?.error.problems?.some((each) => each.field.split("[")[0] === name);
  const help = hint && markup`<p class="hint" id="${id}-hint">${hint}</p>`;
  const described = hint && markup` aria-describedby="${id}-hint"`;
  if (kind === "radio" || kind === "checkbox") {
    return markup`<fieldset class="field"${described}><legend>${label}</legend>${help}
      ${field.choices?.map((choice) => box(field, choice, values))}</fieldset>`;
  }

  const common = markup`id="${id}" name="${name}"${described}${required && markup` required`}${isAtFault && markup` aria-invalid="true"`}`;
  const options = field.choices?.map(
    (choice) =>
      markup`<option value="${choice.value}"${values.includes(choice.value) && markup` selected`}>${choice.label}</option>`,
  );
  const control = options
    ? markup`<select ${common}>${options}</select>`
    : markup`<input ${common} value="${values[0]}" autocomplete="off"${kind && INPUT_KINDS[kind]}>`;
  return markup`<div class="field"><label for="${id}">${label}</label>${help}${control}</div>`;
}

function box({ name, kind }: Field, { value, label, hint }: Choice, chosen: string[]): Markup {
  return markup`<label class="choice">
    <input type="${kind}" name="${name}" value="${value}"${chosen.includes(value) && markup` checked`}>
    <span>${label}${hint && markup` <span class="hint">${hint}</span>`}</span>
  </label>`;
}
