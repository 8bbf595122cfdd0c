// The tags that the editor suggests.
//
// The list is made anew when the post's words change. When only its tags change, the rows stay where they are
// and further ones follow them, so that nothing moves under the hand that is choosing.

import { button, el } from "../dom.js";
import { empty, Region } from "../widgets/region.js";
import { isNewTag, suggestionParts } from "../widgets/suggestion.js";
import { variantKey } from "../words.js";

const MOST_OPEN = 6;
/** The best new tag is always listed, and any other from this probability. */
const FURTHER_NEW_FROM = 0.05;

const keyOf = ({ tag }) => variantKey(tag);

export class Suggestions {
  #region = new Region();
  #listed = [];
  /** The post, without its tags, that the listed tags were suggested for. */
  #subject = "";
  #api;
  #tags;
  #isPrivate;

  element = el("div.field", { role: "group", "aria-label": "Suggested tags" }, [
    el("span.label", "Suggested"),
    this.#region.element,
  ]);

  /** `tags` is the field to which a chosen suggestion is added. */
  constructor(api, tags, isPrivate) {
    this.#api = api;
    this.#tags = tags;
    this.#isPrivate = isPrivate;
  }

  get shown() {
    return this.#listed.map(({ tag }) => tag);
  }

  load(query, pause) {
    const subject = JSON.stringify({ ...query, tags: [] });
    if (!(query.item || query.title || query.text || query.tags.length)) {
      this.#listed = [];
      return this.#region.show(empty("Suggestions appear as you type a link or a title."));
    }
    if (subject === this.#subject && this.#listed.length) this.#region.show(this.#rows());
    const render = (found) => {
      const kept = subject === this.#subject ? this.#listed : [];
      const bestNew = [...kept, ...found].find(isNewTag);
      const isWorthRow = (one) => !isNewTag(one) || one === bestNew || one.score >= FURTHER_NEW_FROM;
      const further = found.filter((one) => isWorthRow(one) && !kept.map(keyOf).includes(keyOf(one)));
      const room = Math.max(MOST_OPEN - kept.filter((suggestion) => !this.#isChosen(suggestion)).length, 0);
      this.#listed = [...kept, ...further.slice(0, room)];
      this.#subject = subject;
      return this.#listed.length ? this.#rows() : empty("Nothing points to another tag.");
    };
    this.#region.load(() => this.#api.call("suggest_tags", { ...query, new_tags: true }), render, pause);
  }

  #isChosen(suggestion) {
    return this.#tags.tags.map(variantKey).includes(keyOf(suggestion));
  }

  #rows() {
    const row = (suggestion) => {
      const { tag } = suggestion;
      const isChosen = this.#isChosen(suggestion);
      const sign = el("span.plus", { "aria-hidden": "true" }, isChosen ? "✓" : "+");
      const parts = suggestionParts(suggestion, this.#isPrivate(tag));
      const choose = () => isChosen || this.#tags.add(tag);
      const attributes = { "aria-pressed": String(isChosen), "data-key": tag };
      return el("li", button("suggestion", [sign, parts], choose, attributes));
    };
    return el("ul.suggestions", this.#listed.map(row));
  }
}
