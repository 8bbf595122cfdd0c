// Where the person is: the token, the namespace, the user, the screen and the progress of a review.
// It lasts as long as the browser's tab, and no other tab or path sees it. What is typed is in drafts.js.

const keyOf = (parts) => JSON.stringify([location.pathname, ...parts]);

export function recall(...key) {
  return JSON.parse(sessionStorage.getItem(keyOf(key)));
}

/** Forget every value whose key starts with the given parts. */
export function forget(...start) {
  for (const key of Object.keys(sessionStorage))
    if (key.startsWith(`${keyOf(start).slice(0, -1)},`)) sessionStorage.removeItem(key);
}

export function remember(value, ...key) {
  sessionStorage.setItem(keyOf(key), JSON.stringify(value));
}
