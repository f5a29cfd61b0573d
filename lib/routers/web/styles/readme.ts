/** A project's description. `contain` keeps whatever it holds from painting over the page. */
export const README_STYLES = `
.readme {
  padding: clamp(1rem, 3vw, 1.75rem); border: 1px solid var(--line); border-radius: 8px;
  contain: paint;
}
.readme :is(p, ul, ol, dl, pre, table, blockquote, details) { margin: 0 0 1rem; }
.readme li > :is(ul, ol), .readme > :last-child { margin-bottom: 0; }
.readme p:empty { display: none; }
.readme :is(h3, h4, h5, h6) { margin: 1.5rem 0 0.6rem; font-size: 1rem; line-height: 1.3; }
.readme h3 { font-size: 1.4rem; }
.readme h4 { font-size: 1.125rem; }
.readme > :first-child { margin-top: 0; }
.readme :is(ul, ol, dd) { padding-left: 1.5rem; }
.readme :is(code, kbd) { padding: 0.1em 0.3em; border-radius: 4px; background: var(--raised); }
.readme pre { padding: 0.8rem 1rem; border-radius: 6px; background: var(--raised); overflow-x: auto; }
.readme pre code { padding: 0; }
.readme pre.prose { padding: 0; background: none; }
.readme blockquote { padding-left: 1rem; border-left: 3px solid var(--line); color: var(--muted); }
.readme hr { margin: 1.5rem 0; border: 0; border-top: 1px solid var(--line); }
.readme table { display: block; border-collapse: collapse; overflow-x: auto; overflow-wrap: normal; }
.readme :is(th, td) { padding: 0.4rem 0.8rem; border: 1px solid var(--line); }
.readme th { background: var(--raised); }
.readme th:not([align]) { text-align: left; }
.readme .image { padding: 0.1rem 0.45rem; border: 1px solid var(--line); border-radius: 4px; font-size: 0.8rem; }
`;
