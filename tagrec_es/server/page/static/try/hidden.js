// Lists the items that a user is not interested in, and brings chosen ones back.

import { choice, el } from "../dom.js";
import { openDialog } from "../widgets/dialog.js";
import { empty, Region } from "../widgets/region.js";
import { short } from "../words.js";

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
  const entry = ({ item }) => {
    const onchange = (event) => {
      chosen[event.target.checked ? "add" : "delete"](item);
      dialog.submit.disabled = !chosen.size;
    };
    return choice(el("input", { type: "checkbox", onchange }), el("bdi", short(item)));
  };
  list.load(
    () => api.call("dismissals", { user }),
    (found) => (found.length ? el("div.choices", found.map(entry)) : empty("This user has hidden nothing.")),
  );
}
