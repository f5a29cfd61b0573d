/** Colours, type, and the frame that every page shares. */
export const BASE_STYLES = `
:root {
  --page: #ffffff; --raised: #f5f7fa; --line: #dce2ea; --field: #7c8899;
  --text: #18212f; --muted: #556173; --accent: #1a5cbd; --on-accent: #ffffff;
  --good: #14653a; --good-fill: #e2f5e9;
  --warning: #7a4b00; --warning-fill: #fff4d9;
  --danger: #a81f26; --danger-fill: #fdeceb;
  --mono: ui-monospace, "SF Mono", "Cascadia Mono", Menlo, Consolas, "Liberation Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0f141b; --raised: #171e28; --line: #2b3544; --field: #66748a;
    --text: #e4e9f0; --muted: #9ba8ba; --accent: #7db3ff; --on-accent: #0b1626;
    --good: #72d69b; --good-fill: #122c1e;
    --warning: #f0c262; --warning-fill: #2f250e;
    --danger: #ff9a94; --danger-fill: #361819;
  }
}

* { box-sizing: border-box; }
body {
  margin: 0 0 4rem; background: var(--page); color: var(--text); overflow-wrap: anywhere;
  font: 1rem/1.55 -apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, Arial, sans-serif;
}
h1, h2, h3, p, ul, ol, dl, dd, pre { margin: 0; }
h1 { font-size: clamp(1.5rem, 5vw, 2.1rem); line-height: 1.2; letter-spacing: -0.02em; }
h2 { font-size: 1.2rem; margin-bottom: 0.75rem; letter-spacing: -0.01em; }
h3 { font-size: 1rem; }
a {
  color: var(--accent); text-decoration-thickness: 1px; text-underline-offset: 0.2em;
  text-decoration-color: color-mix(in srgb, currentColor 45%, transparent);
}
nav a, th a, .brand { text-decoration: none; }
a:hover { text-decoration: underline; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
code, pre { font-family: var(--mono); font-size: 0.85rem; }
summary { cursor: pointer; }
time, data { white-space: nowrap; }

.frame { max-width: 72rem; margin: 0 auto; padding: 0 clamp(1rem, 4vw, 2rem); }
.top { border-bottom: 1px solid var(--line); }
.top .frame {
  display: flex; flex-wrap: wrap; align-items: center; gap: 0.6rem 2rem;
  min-height: 3.75rem; padding-block: 0.6rem;
}
.top nav { display: flex; flex-wrap: wrap; gap: 0 1.1rem; margin-left: auto; }
.top nav a { color: var(--muted); padding: 0.3rem 0; }
.top nav a[aria-current] { color: var(--text); box-shadow: 0 2px var(--accent); }
.brand { display: flex; align-items: center; gap: 0.5rem; color: var(--text); font-weight: 700; }
.brand svg { fill: none; stroke: var(--accent); stroke-width: 1.8; stroke-linejoin: round; }
.skip { position: absolute; top: -4rem; padding: 0.5rem 1rem; background: var(--page); }
.skip:focus { top: 0.6rem; }

.search { display: flex; gap: 0.5rem; }
.search input, .search button {
  padding: 0.35rem 0.8rem; border: 1px solid var(--field); border-radius: 6px;
  background: var(--page); color: inherit; font: inherit;
}
.search input { flex: 1; width: 0; }
.search input::placeholder { color: var(--muted); }
.search button { flex: none; cursor: pointer; }
.top .search { flex: 0 1 24rem; }
.banner .search { max-width: 42rem; margin-top: 1.25rem; }
.banner .search > * { padding: 0.6rem 1rem; }
.banner .search button {
  border-color: var(--accent); background: var(--accent); color: var(--on-accent); font-weight: 600;
}

.banner {
  padding: clamp(1.5rem, 4vw, 2.25rem) 0; border-bottom: 1px solid var(--line);
  background: var(--raised);
}
.manage {
  float: right; margin: 0.15rem 0 0.25rem 1rem; padding: 0.35rem 0.9rem; border: 1px solid var(--field);
  border-radius: 6px; background: var(--page); font-weight: 600; text-decoration: none;
}
.banner .version { color: var(--muted); font-weight: 400; }
.banner .facts { margin-top: 0.6rem; }
.lead { max-width: 48rem; margin-top: 0.5rem; color: var(--muted); font-size: 1.1rem; }
.lead strong { color: var(--text); }
.columns { display: grid; grid-template-columns: minmax(0, 1fr) 19rem; gap: 0 3.5rem; }
.columns.wide-side { grid-template-columns: minmax(0, 1fr) 25rem; }
.columns.even { grid-template-columns: repeat(2, minmax(0, 1fr)); }
section { margin-top: 2rem; scroll-margin-top: 1rem; }

@media (max-width: 56rem) {
  .columns, .columns.wide-side, .columns.even { grid-template-columns: minmax(0, 1fr); }
}
@media (max-width: 50rem) {
  .top .frame { column-gap: 0.75rem; }
  .brand { flex-grow: 1; }
  .top nav { margin-left: 0; }
  .top .search { flex: 1 0 100%; order: 1; }
}
`;
