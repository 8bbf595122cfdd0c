// Lists the items that a user is not interested in, and brings chosen ones back.

import { choice, el } from "../dom.js";
import { openDialog } from "../widgets/dialog.js";
import { empty, Region } from "../widgets/region.js";
import { short } from "../words.js";

const MOST_TITLES = 1000;

/** Return a user's hidden items, each with the title that its public posts give it, if they give one. */
async function hiddenItems(api, user) {
  const items = (await api.call("dismissals", { user })).map(({ item }) => item);
  if (!items.length) return [];
  // A dismissal holds no title. The items are not hidden from a request that names no user.
  const only = items.slice(0, MOST_TITLES);
  const found = await api.call("recommend_items", { only, limit: only.length, method: "popular" });
  const titles = new Map(found.map(({ item, title }) => [item, title.trim()]));
  return items.map((item) => ({ item, title: titles.get(item) }));
}

export function openHiddenDialog(api, user, onrestored) {
  const list = new Region();
  const chosen = new Set();
  const dialog = openDialog({
    title: "Hidden items",
    body: list.element,
    action: "Bring back",
    async onsubmit() {
      for (const item of chosen) await api.call("undismiss", { user, item });
      dialog.close();
      onrestored();
    },
  });
  dialog.submit.disabled = true;
  const row = ({ item, title }) => {
    const onchange = (event) => {
      chosen[event.target.checked ? "add" : "delete"](item);
      dialog.submit.disabled = !chosen.size;
    };
    const box = el("input", { type: "checkbox", onchange });
    return choice(box, el("bdi", short(title || item)), title && short(item));
  };
  list.load(
    () => hiddenItems(api, user),
    (found) => (found.length ? el("div.choices", found.map(row)) : empty("This user has hidden nothing.")),
  );
}
