// What the page remembers across a reload. It lasts as long as the browser's tab, and no other tab sees it.

export function recall(...key) {
  return JSON.parse(sessionStorage.getItem(JSON.stringify(key)));
}

/** Forget every value whose key starts with the given parts. */
export function forget(...start) {
  for (const key of Object.keys(sessionStorage))
    if (key.startsWith(JSON.stringify(start).slice(0, -1) + ",")) sessionStorage.removeItem(key);
}

export function remember(value, ...key) {
  sessionStorage.setItem(JSON.stringify(key), JSON.stringify(value));
}
