/** Lists, badges, notices, commands and the other parts that pages are made of. */
export const PART_STYLES = `
.muted, .empty, .facts { color: var(--muted); }
.empty { padding: 1.25rem; border: 1px dashed var(--line); border-radius: 8px; }
.facts { display: flex; flex-wrap: wrap; gap: 0.1rem 1.1rem; font-size: 0.875rem; }
.note { margin: 0.5rem 0 0.75rem; color: var(--muted); font-size: 0.9rem; }

.plain { --tone: var(--muted); --fill: var(--raised); }
.good { --tone: var(--good); --fill: var(--good-fill); }
.warning { --tone: var(--warning); --fill: var(--warning-fill); }
.danger { --tone: var(--danger); --fill: var(--danger-fill); }
.badge {
  display: inline-block; padding: 0 0.55rem; border-radius: 1rem; vertical-align: 0.08em;
  border: 1px solid color-mix(in srgb, var(--tone) 30%, transparent);
  background: var(--fill); color: var(--tone); font-size: 0.75rem; font-weight: 600;
}
.notice {
  margin-top: 1.5rem; padding: 0.8rem 1rem; border-left: 4px solid var(--tone);
  border-radius: 6px; background: var(--fill);
}
.notice + .notice { margin-top: 0.75rem; }
.notice strong { color: var(--tone); }

.rows { padding: 0; border: 1px solid var(--line); border-radius: 8px; list-style: none; }
.rows > li { padding: 0.8rem 1rem; overflow: hidden; }
.rows > li + li { border-top: 1px solid var(--line); }
.rows.tight > li { padding-block: 0.5rem; }
.rows > li:has([aria-current]) { box-shadow: inset 3px 0 var(--accent); }
.rows .facts, .rows details { margin-top: 0.3rem; font-size: 0.875rem; }
.rows summary { width: fit-content; padding: 0.1rem 0; color: var(--accent); }
.row { display: flex; align-items: baseline; justify-content: space-between; gap: 1rem; }
.row > time, .row > data { flex: none; color: var(--muted); font-size: 0.875rem; }
.row h3 a { margin-right: 0.2rem; }
.row h3 .muted { font-weight: 400; }
.hash { margin-top: 0.3rem; color: var(--muted); font-size: 0.75rem; }
.hash code { font-size: inherit; user-select: all; }
.prose { white-space: pre-wrap; }

.pager { display: flex; flex-wrap: wrap; justify-content: center; gap: 0.25rem; margin-top: 1rem; }
.pager > * { min-width: 2.25rem; padding: 0.35rem 0.6rem; border-radius: 6px; text-align: center; }
.pager [aria-current] { background: var(--accent); color: var(--on-accent); }
.jumps {
  display: flex; flex-wrap: wrap; gap: 0.4rem 1.5rem; margin-top: 2rem; padding-bottom: 0.4rem;
  border-bottom: 1px solid var(--line); font-weight: 600;
}
.jumps .muted { font-weight: 400; }

.paste {
  padding: 0.6rem 0.8rem; border: 1px solid var(--line); border-radius: 6px;
  background: var(--raised); white-space: pre-wrap; user-select: all;
}
.paste code { font-size: 0.8rem; }
.paste span { display: inline-block; }
.command code { display: inline-block; position: relative; width: 100%; padding-left: 2ch; }
.command code::before { content: "$" / ""; position: absolute; left: 0; color: var(--muted); }
.banner .paste { width: fit-content; margin-top: 1.1rem; background: var(--page); }
.banner .command code { font-size: 0.875rem; }
.banner .note { margin-bottom: 0; }
.tool { margin: 0.75rem 0 0.25rem; font-size: 0.875rem; }

.side { font-size: 0.925rem; }
.side h2 { margin-bottom: 0.5rem; padding-bottom: 0.4rem; border-bottom: 1px solid var(--line); font-size: 1rem; }
.side ul { padding: 0; list-style: none; }
.side li { padding: 0.15rem 0; }
.side li > :first-child { margin-right: 0.25rem; }
.side dt { margin-top: 0.6rem; color: var(--muted); font-size: 0.8rem; }

.sizes { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
.sizes tr { border-bottom: 1px solid var(--line); }
.sizes tr > * { padding: 0.55rem 0 0.55rem 1rem; text-align: right; white-space: nowrap; }
.sizes tr > :first-child { width: 28%; padding-left: 0; text-align: left; white-space: normal; }
.sizes tr > :nth-child(2) { width: 55%; }
.sizes thead, .sizes td:last-child { color: var(--muted); font-size: 0.875rem; }
.bar { display: block; width: 100%; height: 0.75rem; border-radius: 3px; background: var(--raised); fill: var(--accent); }
@media (max-width: 36rem) {
  .banner .command code { font-size: 0.8rem; }
  .jumps { column-gap: 0.9rem; font-size: 0.875rem; }
  .pager { gap: 0; font-size: 0.9rem; }
  .pager > * { min-width: 1.75rem; padding-inline: 0.35rem; }
  .sizes tr > :first-child { width: 52%; font-size: 0.9rem; }
  .sizes tr > :nth-child(2) { width: 28%; }
  .sizes tr > :last-child { display: none; }
}
`;
