/** The kinds of GitHub's alerts and of reStructuredText's admonitions, by how they look. */
const LOOKS: Readonly<Partial<Record<string, string>>> = {
  tip: "tip",
  hint: "tip",
  attention: "warning",
  warning: "warning",
  caution: "danger",
  danger: "danger",
  error: "danger",
};

/** The classes that the sanitiser lets a quotation keep. */
export const ALERT_CLASS = /^alert-(note|tip|warning|danger)$/;

/** The class of the quotation that shows an alert of some kind, such as `WARNING`. */
export function alertClass(kind: string): string {
  return `alert-${LOOKS[kind.toLowerCase()] ?? "note"}`;
}

/** Its heading, as HTML. */
export function alertTitle(kind: string): string {
  return `<strong>${kind.charAt(0).toUpperCase()}${kind.slice(1).toLowerCase()}</strong>`;
}
