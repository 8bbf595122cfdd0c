// The items that a user might save next, each with "Not interested".

import { button, card, el, fill } from "../dom.js";
import { action, goneParts, nameOf, rowParts } from "../widgets/post.js";
import { empty, Region } from "../widgets/region.js";
import { short } from "../words.js";
import { openReactionsDialog, setReaction } from "./reactions.js";

const PAGE = 4;

export class Feed {
  #session;
  #buttons;
  #region = new Region();

  /** `buttons` gives the other buttons of an item's row, and `onchanged` follows a change in a dialog. */
  constructor(session, buttons, onchanged) {
    this.#session = session;
    this.#buttons = buttons;
    const list = (label, kind) =>
      button("quiet.small", label, () => openReactionsDialog(session, kind, onchanged), {
        "aria-label": `${label} items`,
      });
    const refresh = button("quiet.small", "Refresh", () => this.load());
    const tools = el("div", list("Liked", "like"), list("Hidden", "dismiss"), refresh);
    this.element = card("Feed", tools, this.#region.element);
  }

  load() {
    this.#loadPage(this.#region, []);
  }

  // A page excludes the items above it. An offset would skip some, once one of those is dismissed or saved.
  // The focus passes from "Show more" to the first of the items that replace it.
  #loadPage(region, exclude) {
    const { api, user } = this.#session;
    const render = (found) => {
      if (!found.length)
        return empty("There is nothing to recommend. The feed draws on other people’s public posts.");
      const items = found.slice(0, PAGE);
      const next = new Region();
      const more = () => this.#loadPage(next, [...exclude, ...items.map(({ item }) => item)]);
      next.show(found.length > PAGE && button("plain.more", "Show more", more));
      return [el("ul.rows", items.map(this.#row, this)), next.element];
    };
    region.load(() => api.call("recommend_items", { user, limit: PAGE + 1, exclude }), render);
  }

  /** Make an item's row. "Not interested" replaces what it shows with an offer to undo that. */
  #row(item) {
    const setHidden = (isHidden) => () =>
      setReaction(this.#session, item, "dismiss", isHidden, {
        done: () => fill(row, isHidden ? gone : shown),
      });
    const key = { "data-key": `hide ${item.item}` };
    const shown = rowParts(item, this.#buttons(item), action("Not interested", item, setHidden(true), key));
    const label = { "aria-label": `Undo hiding ${short(nameOf(item))}` };
    const gone = goneParts(item, " will not come back.", setHidden(false), { ...key, ...label });
    const row = el("li.row", shown);
    return row;
  }
}
