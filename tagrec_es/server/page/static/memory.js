// What the page remembers across a reload. It lasts as long as the browser's tab, and no other tab sees it.

export function recall(...key) {
  return JSON.parse(sessionStorage.getItem(JSON.stringify(key)));
}

export function remember(value, ...key) {
  sessionStorage.setItem(JSON.stringify(key), JSON.stringify(value));
}
