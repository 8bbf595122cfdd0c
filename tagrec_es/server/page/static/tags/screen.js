// The Tags screen: counts, likely duplicates, merging and renaming.

import { button, card, el } from "../dom.js";
import { PrivateTags } from "../private-tags.js";
import { Region } from "../widgets/region.js";
import { Toast } from "../widgets/toast.js";
import { count, quoted } from "../words.js";
import { duplicateList } from "./duplicates.js";
import { openMergeDialog } from "./merge.js";
import { TagTable } from "./table.js";

export class TagsScreen {
  #api;
  #user;
  /** Whether the screen shows everybody's public tags, in place of the user's own. */
  #everybody = false;
  #scopeButtons = [this.#scopeButton("This user’s tags", false), this.#scopeButton("All public tags", true)];
  #tags = new Region();
  #duplicates = new Region();
  #table = new TagTable((tags) => this.#merge(tags));
  #toast = new Toast();
  #ignored = new Set();

  constructor(api, user) {
    this.#api = api;
    this.#user = user;
    const scopes = el("div.segments", { role: "group", "aria-label": "Whose tags" }, this.#scopeButtons);
    this.element = el("div.stack", [
      el("div", scopes, this.#toast.element),
      el("div.columns.tags", [
        card("Likely duplicates", null, this.#duplicates.element),
        card("All tags", null, this.#tags.element),
      ]),
    ]);
  }

  show() {
    const [own, everybody] = this.#scopeButtons;
    own.ariaPressed = String(!this.#everybody);
    everybody.ariaPressed = String(this.#everybody);
    // The old lists go at once, so that no tag of one scope can be merged in the other.
    this.#tags.show();
    this.#duplicates.show();
    this.#toast.hide();
    this.#load();
  }

  #scopeButton(label, everybody) {
    return button("segment", label, () => {
      this.#everybody = everybody;
      this.show();
    });
  }

  #load() {
    const user = this.#everybody ? undefined : this.#user;
    const privateTags = new PrivateTags(this.#api, this.#user);
    const request = async (call) => {
      const [found] = await Promise.all([this.#api.call(call, { user }), user && privateTags.load()]);
      return found;
    };
    const marked = (tags) => tags.map((info) => ({ ...info, isPrivate: privateTags.has(info.tag) }));
    this.#tags.load(
      () => request("tags"),
      (tags) => this.#table.render(marked(tags), this.#everybody),
    );
    this.#duplicates.load(
      () => request("duplicate_tags"),
      (groups) => duplicateList(groups.map(marked), this.#ignored, (tags) => this.#merge(tags)),
    );
  }

  #merge(group) {
    const origin = document.activeElement.closest(".card") ?? this.element;
    const ondone = (into, posts) => {
      this.#toast.show(el("p.success", `Changed ${count(posts, "post")} to use `, quoted(into), "."));
      origin.querySelector("h2").focus({ preventScroll: true });
      this.#load();
    };
    const scope = { user: this.#user, everybody: this.#everybody };
    openMergeDialog(this.#api, { ...scope, group, known: this.#table.all, ondone });
  }
}
