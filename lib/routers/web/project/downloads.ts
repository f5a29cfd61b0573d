import type { Trend } from "../../../registry/index.js";
import { counted, day, dayText } from "../format.js";
import { type Content, markup } from "../html.js";

const STEP = 10;
const BAR_WIDTH = 8;
const HEIGHT = 64;
/** So that one download beside thousands still shows. */
const LOWEST_BAR = 3;

/** A bar for each day's downloads, with the same numbers in words and in a table. */
export function downloadsSection({ index, days }: Trend): Content {
  const active = days.filter(({ count }) => count > 0);
  const total = active.reduce((sum, { count }) => sum + count, 0);
  const period = `${index ? `through ${index} ` : ""}in the last ${days.length} days`;
  const [peak] = active.toSorted((a, b) => a.count - b.count).slice(-1);
  if (peak === undefined) {
    return markup`<section id="downloads"><h2>Downloads</h2><p class="muted">None ${period}.</p></section>`;
  }

  const bars = days.map(({ day: date, count }, at) => {
    const height = count > 0 ? Math.max(LOWEST_BAR, Math.round((HEIGHT * count) / peak.count)) : 1;
    return markup`<rect x="${at * STEP}" y="${HEIGHT - height}" width="${BAR_WIDTH}" height="${height}"${count === 0 && markup` class="none"`}><title>${dayText(date)}: ${counted(count, "download")}</title></rect>`;
  });
  const label = `Downloads by day. The most was ${peak.count.toLocaleString("en")}, on ${dayText(peak.day)}.`;
  const rows = active
    .toReversed()
    .map(
      ({ day: date, count }) =>
        markup`<tr><th scope="row">${day(date)}</th><td>${count.toLocaleString("en")}</td></tr>`,
    );
  return markup`<section id="downloads" class="trend"><h2>Downloads</h2>
    <p><strong>${total.toLocaleString("en")}</strong> ${period}, of all versions</p>
    <svg viewBox="0 0 ${(days.length - 1) * STEP + BAR_WIDTH} ${HEIGHT}" preserveAspectRatio="none" role="img" aria-label="${label}">${bars}</svg>
    <p class="axis" aria-hidden="true">${day(days[0]?.day ?? "")}<span>Up to ${peak.count.toLocaleString("en")} a day</span><span>Today</span></p>
    <details><summary>By day</summary><table>
      <thead><tr><th scope="col">Day (UTC)</th><th scope="col">Downloads</th></tr></thead>
      <tbody>${rows}</tbody>
    </table></details>
  </section>`;
}
