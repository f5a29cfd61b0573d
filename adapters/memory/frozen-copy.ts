/** A deeply frozen copy of a JSON value, which can be handed to any number of readers. */
export function frozenCopy<T extends object>(value: T): T {
  return freeze(JSON.parse(JSON.stringify(value)) as T);
}

function freeze<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(value).forEach(freeze);
  return Object.freeze(value);
}
