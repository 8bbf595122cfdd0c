// Reads the token from the link that `tagrec-es serve` prints.

import { recall, remember } from "./memory.js";

/** Return the tab's token. One in the address is remembered, and is taken out of the address bar. */
export function takeToken() {
  const given = tokenIn(location.hash);
  if (given) {
    remember(given, "token");
    history.replaceState(null, "", location.pathname + location.search + (recall("screen") ?? ""));
  }
  return recall("token");
}

/** Return whether a text could be a token. A request's header cannot carry anything but visible ASCII. */
export const isWellFormed = (token) => /^[!-~]+$/.test(token);

/** Return the token in a link's fragment, or null if there is none. */
export function tokenIn(link) {
  const fragment = link.split("#")[1] ?? "";
  return new URLSearchParams(fragment.replaceAll("+", "%2B")).get("token");
}
