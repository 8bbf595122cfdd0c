// The items that a user might save next, each with "Not interested".

import { button, card, el, fill } from "../dom.js";
import { nameOf, row } from "../widgets/post.js";
import { empty, problem, Region } from "../widgets/region.js";
import { quoted, short } from "../words.js";
import { openHiddenDialog } from "./hidden.js";

const PAGE = 4;

export class Feed {
  #api;
  #user;
  #buttons;
  #region = new Region();

  /** `buttons` gives the other buttons of an item's row. */
  constructor(api, user, buttons) {
    this.#api = api;
    this.#user = user;
    this.#buttons = buttons;
    const tools = el("div", [
      button("quiet.small", "Hidden items", () => openHiddenDialog(api, user, () => this.load())),
      button("quiet.small", "Refresh", () => this.load()),
    ]);
    this.element = card("Feed", tools, this.#region.element);
  }

  load() {
    this.#loadPage(this.#region, []);
  }

  // A page excludes the items above it. An offset would skip some, once one of those is dismissed or saved.
  #loadPage(region, exclude) {
    const request = () => this.#api.call("recommend_items", { user: this.#user, limit: PAGE + 1, exclude });
    return region.load(request, (found) => {
      if (!found.length)
        return empty("There is nothing to recommend. The feed draws on other people’s public posts.");
      const items = found.slice(0, PAGE);
      const next = new Region();
      const more = async () => {
        await this.#loadPage(next, [...exclude, ...items.map(({ item }) => item)]);
        next.element.querySelector("a, button")?.focus();
      };
      next.show(found.length > PAGE && button("plain.more", "Show more", more));
      return [
        el(
          "ul.rows",
          items.map((item) => this.#row(item)),
        ),
        next.element,
      ];
    });
  }

  /** Make an item's row. "Not interested" replaces it with a row that offers to undo that. */
  #row(item) {
    const name = nameOf(item);
    const dismiss = button("quiet.small", "Not interested", () => setHidden(true), {
      "aria-label": `Not interested: ${short(name)}`,
    });
    const undo = button("plain.small", "Undo", () => setHidden(false), {
      "aria-label": `Undo hiding ${short(name)}`,
    });
    const shownRow = row(item, this.#buttons(item), dismiss);
    const hiddenRow = el("li.row.dismissed", el("span", quoted(name), " will not come back."), undo);
    const failure = el("div");

    const setHidden = async (isHidden) => {
      const [before, after] = isHidden ? [shownRow, hiddenRow] : [hiddenRow, shownRow];
      try {
        await this.#api.call(isHidden ? "dismiss" : "undismiss", { user: this.#user, item: item.item });
        failure.remove();
        before.replaceWith(after);
        (isHidden ? undo : dismiss).focus();
      } catch (error) {
        before.append(fill(failure, problem(error)));
      }
    };
    return shownRow;
  }
}
