/** The chart of downloads, and the audit's tables. */
export const DOWNLOAD_STYLES = `
.trend svg { display: block; width: 100%; height: 4rem; margin-top: 0.6rem; fill: var(--accent); }
.trend .none { fill: var(--field); }
.trend rect:hover { fill: var(--text); }
.trend .axis { display: flex; justify-content: space-between; margin-top: 0.2rem; color: var(--muted); font-size: 0.75rem; }
.trend summary { width: fit-content; padding: 0.2rem 0; color: var(--accent); font-size: 0.875rem; }
.trend table, .fetchers { width: 100%; border-collapse: collapse; font-size: 0.875rem; font-variant-numeric: tabular-nums; }
.trend tr > *, .fetchers tr > * { padding: 0.25rem 0; border-bottom: 1px solid var(--line); font-weight: 400; text-align: left; }
.trend tr > :last-child { text-align: right; }
.trend thead, .fetchers thead { color: var(--muted); }

.finding .advisory { margin-top: 0.5rem; }
.finding .advisory .facts { margin-top: 0; }
.finding .note { margin-bottom: 0; }
.fetchers { margin-top: 0.75rem; table-layout: fixed; }
.fetchers tr > * { padding-right: 0.75rem; vertical-align: top; }
.fetchers tbody tr:last-child > * { border-bottom: 0; }
.fetchers tbody th { font-weight: 600; }
.fetchers tr > :first-child { width: 27%; }
.fetchers tr > :nth-child(4) { width: 11%; }
.fetchers tr > :last-child { width: 27%; padding-right: 0; }
.fetchers small { display: block; font-weight: 400; }
.fetchers code { font-size: 0.75rem; }
@media (max-width: 50rem) {
  .fetchers tr > :first-child { width: 46%; }
  .fetchers tr > :nth-child(4) { width: 18%; padding-right: 0; text-align: right; }
  .fetchers tr > :nth-child(2), .fetchers tr > :last-child { display: none; }
  .fetchers time { white-space: normal; }
}
@media (forced-colors: active) { .trend svg { fill: CanvasText; } }
`;
