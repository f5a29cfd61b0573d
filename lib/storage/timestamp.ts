/** A time in the form that storage keeps: ISO 8601 in UTC with six decimals. */
export function timestamp(date: Date = new Date()): string {
  return date.toISOString().replace("Z", "000Z");
}
