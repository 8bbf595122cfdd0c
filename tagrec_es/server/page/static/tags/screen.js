// The Tags screen: counts, likely duplicates, rising tags, and merging, renaming and removing.

import { button, card, el } from "../dom.js";
import { reasons } from "../widgets/post.js";
import { Region, rows } from "../widgets/region.js";
import { short } from "../words.js";
import { Duplicates } from "./duplicates.js";
import { openMergeDialog, openRemoveDialog } from "./merge.js";
import { TagTable } from "./table.js";

const MOST_RISING = 5;

export class TagsScreen {
  #session;
  /** Whether the screen shows everybody's public tags, in place of the user's own. */
  #everybody = false;
  #scopeButtons = [this.#scopeButton("This user’s tags", false), this.#scopeButton("All public tags", true)];
  #tags = new Region();
  #rising = new Region();
  #duplicates;
  #table;

  constructor(session) {
    this.#session = session;
    this.#table = new TagTable(session.drafts.open("find a tag"), {
      merge: (tags) => this.#open(openMergeDialog, tags),
      remove: (tags) => this.#open(openRemoveDialog, tags),
    });
    this.#duplicates = new Duplicates(session, (tags) => this.#open(openMergeDialog, tags));
    const scopes = el("div.segments", { role: "group", "aria-label": "Whose tags" }, this.#scopeButtons);
    this.element = el("div.stack", [
      el("div", scopes),
      el("div.columns.tags", [
        el("div.stack", [
          card("Likely duplicates", null, this.#duplicates.element),
          card("Rising on the site", null, this.#rising.element),
        ]),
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
    this.#duplicates.clear();
    this.#load();
  }

  #scopeButton(label, everybody) {
    return button("segment", label, () => {
      this.#everybody = everybody;
      this.show();
    });
  }

  #load() {
    const { api, privateTags } = this.#session;
    const user = this.#everybody ? undefined : this.#session.user;
    const marked = (info) => ({ ...info, isPrivate: user && privateTags.has(info.tag) });
    this.#tags.load(
      () => Promise.all([api.call("tags", { user }), privateTags.load()]),
      ([tags]) => this.#table.render(tags.map(marked), this.#everybody),
    );
    this.#duplicates.load(user);
    const rising = (found) => [el("bdi.title", short(found.tag)), reasons(found)];
    this.#rising.load(
      () => api.call("trending_tags", { limit: MOST_RISING }),
      (tags) => rows(tags, rising, "No public tag has more people lately than usual."),
    );
  }

  #open(openDialog, group) {
    const scope = { everybody: this.#everybody, group, known: this.#table.all };
    openDialog(this.#session, { ...scope, onchanged: () => this.#load() });
  }
}
