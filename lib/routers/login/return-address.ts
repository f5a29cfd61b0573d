/** It travels as JSON in a cookie, and a proxy may allow only 8 KB for all of those. */
const LONGEST_ADDRESS = 800;

/**
 * Where to send somebody once they are signed in: the page that they asked for if it is under the
 * mount, and otherwise the home page. A path may be given with the mount's own path or without.
 */
export function returnAddress(baseUrl: string, wanted: string | null): string {
  const home = `${baseUrl}/`;
  if (wanted === null || !URL.canParse(wanted, home)) return home;
  const url = new URL(wanted, home);
  if (url.origin !== new URL(home).origin) return home;
  const isUnderMount = `${url.origin}${url.pathname}/`.startsWith(home);
  const address = (isUnderMount ? url.origin : baseUrl) + url.pathname + url.search + url.hash;
  const isOwnRoute = /^_\/log(in|out)\b/.test(address.slice(home.length));
  return url.protocol === "blob:" || isOwnRoute || JSON.stringify(address).length > LONGEST_ADDRESS
    ? home
    : address;
}
