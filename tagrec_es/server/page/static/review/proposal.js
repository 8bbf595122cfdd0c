// One untagged post with its proposed tags, which can be ticked and added to.
//
// The person's ticks and typed tags are kept when the tags are proposed again.

import { el, fill } from "../dom.js";
import { details, title } from "../widgets/post.js";
import { empty, Region } from "../widgets/region.js";
import { suggestionParts } from "../widgets/suggestion.js";
import { TagInput } from "../widgets/tag-input.js";
import { tagKey } from "../words.js";

/** The probability from which the likeliest tag is ticked at first, and that from which any other is. */
const FIRST_TICKED_FROM = 0.3;
const TICKED_FROM = 0.5;
const MOST_OFFERED = 5;
const LONGEST_EXCERPT = 600;

/** The library lists only likely tags. The next best follow here, since ticking is quicker than typing. */
async function propose(api, query) {
  const likely = await api.call("suggest_tags", { ...query, limit: MOST_OFFERED });
  const limit = MOST_OFFERED - likely.length;
  if (!likely.length || !limit) return likely;
  const deny = likely.map(({ tag }) => tag);
  return [...likely, ...(await api.call("suggest_tags", { ...query, deny, limit }))];
}

export class Proposal {
  #api;
  #query;
  #privateTags;
  #suggestions = new Region();
  #warning = el("div");
  #typed;
  /** The checkbox of each proposed tag, in the order of the list. */
  #boxes = new Map();
  /** Whether each tag is ticked, for those that the person has ticked, unticked or accepted. */
  #choices = new Map();
  #loaded = Promise.resolve();

  constructor(api, post, privateTags) {
    const { user, item, url, text, time } = post;
    this.#api = api;
    this.#query = { user, item, url, title: post.title, text, now: time };
    this.#privateTags = privateTags;
    this.#typed = new TagInput({
      label: "Other tags",
      isPrivate: (tag) => privateTags.wouldHide(tag),
      // Ticked tags are completed too, or the first letters of one would become a tag of their own.
      complete: (prefix) =>
        api.call("suggest_tags", { ...this.#query, tags: this.#typed.tags, prefix, limit: 6 }),
    });
    const excerpt = text && el("p.excerpt", { dir: "auto" }, text.slice(0, LONGEST_EXCERPT));
    this.element = el("div.stack", [
      el("div.subject", el("h2", title(post)), details(post), excerpt),
      this.#warning,
      el("div.field", { role: "group", "aria-label": "Proposed tags", "aria-live": "polite" }, [
        el("span.label", "Proposed tags"),
        this.#suggestions.element,
      ]),
      this.#typed.element,
    ]);
  }

  /** Propose tags once `writes` has resolved, so that the proposal draws on every earlier decision. */
  load(writes) {
    this.#loaded = this.#suggestions.load(
      () => writes.then(() => propose(this.#api, this.#query)),
      (found) => this.#render(found),
    );
  }

  get shown() {
    return [...this.#boxes.keys()];
  }

  /** Whether the proposal has arrived, and no tag is ticked or typed. */
  get isEmpty() {
    const isWaiting = this.#suggestions.isBusy || this.#typed.completing;
    return !isWaiting && !this.#ticked().length && !this.#typed.commit().length;
  }

  /** Resolve to the ticked and the typed tags, once the proposal has arrived. */
  async chosen() {
    this.#typed.commit();
    await Promise.all([this.#loaded, this.#typed.completing]);
    for (const [tag, box] of this.#boxes) this.#choices.set(tag, box.checked);
    const ticked = this.#ticked();
    return [...ticked, ...this.#typed.tags.filter((tag) => !ticked.map(tagKey).includes(tagKey(tag)))];
  }

  /** Tick or untick a proposed tag, once the proposal has arrived. */
  async toggle(index) {
    await this.#loaded;
    [...this.#boxes.values()][index]?.click();
  }

  edit() {
    this.#typed.input.focus();
  }

  openLink() {
    this.element.querySelector("a.title")?.click();
  }

  /** Say why the post has come back. Without a reason, take the warning away. */
  warn(reason) {
    fill(this.#warning, reason && el("p.note", "This post was not tagged. ", reason));
  }

  #ticked() {
    return this.shown.filter((tag) => this.#boxes.get(tag).checked);
  }

  #render(suggestions) {
    this.#boxes.clear();
    if (!suggestions.length)
      return empty("Nothing points to a tag yet. Each post that you tag helps with the next.");
    const rows = suggestions.map((suggestion, index) => this.#row(suggestion, index));
    return el("ul.suggestions", rows);
  }

  #row(suggestion, index) {
    const { tag, score } = suggestion;
    const box = el("input", {
      type: "checkbox",
      checked: this.#choices.get(tag) ?? score >= (index === 0 ? FIRST_TICKED_FROM : TICKED_FROM),
      "aria-keyshortcuts": index + 1,
      onchange: () => this.#choices.set(tag, box.checked),
    });
    this.#boxes.set(tag, box);
    const parts = suggestionParts(suggestion, this.#privateTags.wouldHide(tag));
    return el("li", el("label.suggestion", box, parts, el("kbd", { "aria-hidden": "true" }, index + 1)));
  }
}
