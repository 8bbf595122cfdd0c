// The Tags screen: counts, likely duplicates, merging and renaming.

import { button, card, el, fill } from "../dom.js";
import { Region } from "../widgets/region.js";
import { count, quoted } from "../words.js";
import { duplicateList } from "./duplicates.js";
import { openMergeDialog } from "./merge.js";
import { TagTable } from "./table.js";

export class TagsScreen {
  #api;
  /** The user whose tags are shown, or undefined for everybody's public tags. */
  #owner;
  #scopes;
  #tags = new Region();
  #duplicates = new Region();
  #table = new TagTable((tags) => this.#merge(tags));
  #outcome = el("div.outcome", { role: "status" });
  #ignored = new Set();

  constructor(api, user) {
    this.#api = api;
    this.#owner = user;
    const scope = (label, owner) => {
      const choose = () => {
        this.#owner = owner;
        this.show();
      };
      return { owner, element: button("segment", label, choose) };
    };
    this.#scopes = [scope("This user’s tags", user), scope("All public tags", undefined)];
    const scopes = el(
      "div.segments",
      { role: "group", "aria-label": "Whose tags" },
      this.#scopes.map(({ element }) => element),
    );
    this.element = el(
      "div.stack",
      el("div.toolbar", scopes, this.#outcome),
      el(
        "div.columns.tags",
        card("Likely duplicates", null, this.#duplicates.element),
        card("All tags", null, this.#tags.element),
      ),
    );
  }

  show() {
    for (const { owner, element } of this.#scopes) element.ariaPressed = String(owner === this.#owner);
    // The old lists go at once, so that no tag of one scope can be merged in the other.
    this.#tags.show();
    this.#duplicates.show();
    fill(this.#outcome);
    this.#load();
  }

  #load() {
    const user = this.#owner;
    this.#tags.load(
      () => this.#api.call("tags", { user }),
      (tags) => this.#table.render(tags, user === undefined),
    );
    this.#duplicates.load(
      () => this.#api.call("duplicate_tags", { user }),
      (groups) => duplicateList(groups, this.#ignored, (tags) => this.#merge(tags)),
    );
  }

  #merge(tags) {
    const origin = document.activeElement.closest(".card") ?? this.element;
    openMergeDialog(this.#api, this.#owner, tags, this.#table.all, (into, posts) => {
      fill(this.#outcome, el("p.success", `Changed ${count(posts, "post")} to use `, quoted(into), "."));
      origin.querySelector("h2").focus({ preventScroll: true });
      this.#load();
    });
  }
}
