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
    const ask = () => this.#api.call("recommend_items", { user: this.#user, limit: PAGE + 1, exclude });
    return region.load(ask, (found) => {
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

  #row(item) {
    const failure = el("div");
    const swap = (call, from, to, focus) => async () => {
      try {
        await this.#api.call(call, { user: this.#user, item: item.item });
        fill(failure);
        from().replaceWith(to());
        focus().focus();
      } catch (error) {
        from().append(fill(failure, problem(error)));
      }
    };
    const name = short(nameOf(item));
    const dismiss = button(
      "quiet.small",
      "Not interested",
      swap(
        "dismiss",
        () => shown,
        () => hidden,
        () => undo,
      ),
      {
        "aria-label": `Not interested: ${name}`,
      },
    );
    const undo = button(
      "plain.small",
      "Undo",
      swap(
        "undismiss",
        () => hidden,
        () => shown,
        () => dismiss,
      ),
      {
        "aria-label": `Undo hiding ${name}`,
      },
    );
    const shown = row(item, this.#buttons(item), dismiss);
    const hidden = el("li.row.dismissed", el("span", quoted(nameOf(item)), " will not come back."), undo);
    return shown;
  }
}
