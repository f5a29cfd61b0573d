import { daysAgo } from "./days.js";
import { type Holder, isSameHolder, type Row } from "./rows.js";

/** How many days a chart shows, today included. */
export const CHART_DAYS = 30;

/** Whole downloads of one holder's files through one index, by day. */
export interface Series extends Holder {
  readonly index: string;
  readonly days: Record<string, number>;
}

/** A project's recent downloads, so that a chart reads one small record however many there were. */
export interface Totals {
  /** The day of its newest row. */
  readonly lastDay: string;
  readonly series: readonly Series[];
}

/** New totals with some rows of their project added, and without the days that no chart shows. */
export function mergedTotals(stored: Totals | undefined, rows: readonly Row[]): Totals {
  const all = stored?.series.map((series) => ({ ...series, days: { ...series.days } })) ?? [];
  let lastDay = stored?.lastDay ?? "";
  for (const { day, tallies } of rows) {
    if (day > lastDay) lastDay = day;
    for (const tally of tallies.filter(({ whole }) => whole > 0)) {
      const { index, heldIn, isUpstream, projectId, whole } = tally;
      let series = all.find((each) => each.index === index && isSameHolder(each, tally));
      if (series === undefined)
        all.push((series = { index, heldIn, isUpstream, projectId, days: {} }));
      series.days[day] = (series.days[day] ?? 0) + whole;
    }
  }
  const tooOld = daysAgo(CHART_DAYS);
  const series = all.flatMap((each) => {
    const days = Object.entries(each.days).filter(([day]) => day > tooOld);
    return days.length > 0 ? { ...each, days: Object.fromEntries(days) } : [];
  });
  return { lastDay, series };
}
