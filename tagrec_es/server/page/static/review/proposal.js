// One untagged post with its proposed tags, which can be ticked and added to.
//
// Its draft holds the `ticks` that the person has set, the typed `tags`, and the tag that is still `typing`.

import { el, fill } from "../dom.js";
import { details, title } from "../widgets/post.js";
import { empty, Region } from "../widgets/region.js";
import { isNewTag, suggestionParts } from "../widgets/suggestion.js";
import { TagInput } from "../widgets/tag-input.js";
import { tagKey } from "../words.js";

/** The probability from which the likeliest tag is ticked at first, and that from which any other is. */
const FIRST_TICKED_FROM = 0.3;
const TICKED_FROM = 0.5;
const OFFERED_FROM = 0.02;
const MOST_OFFERED = 5;
const LONGEST_EXCERPT = 600;

/**
 * Return what the spellings of a tag share. Tags that share it by chance only lose a tick that is offered.
 */
const roughKey = (tag) =>
  tagKey(tag)
    .normalize("NFD")
    .replace(/[\s_./\p{Diacritic}-]/gu, "")
    .replace(/(?<=..)(ies|y|e?s|e)$/, "");

export class Proposal {
  #session;
  #draft;
  #query;
  #region = new Region();
  #warning = el("div");
  #typed;
  #suggestions = [];
  #loaded = Promise.resolve();

  constructor(session, post) {
    const { user, item, url, text, time } = post;
    this.#session = session;
    this.#draft = session.drafts.open("review", item);
    this.#query = { user, item, url, title: post.title, text, now: time };
    this.#typed = new TagInput({
      label: "Other tags",
      isPrivate: (tag) => session.privateTags.wouldHide(tag),
      // Ticked tags are completed too, or the first letters of one would become a tag of their own.
      complete: (prefix) =>
        session.api.call("suggest_tags", { ...this.#query, tags: this.#typed.tags, prefix, limit: 6 }),
      ontyping: () => this.keep(),
      onchange: () => {
        this.keep();
        for (const box of this.#boxes) box.checked = this.#ticked().includes(box.value);
      },
    });
    this.#typed.reset(this.#draft.value.typing ?? "");
    this.#typed.tags = this.#draft.value.tags ?? [];
    this.input = this.#typed.input;
    const excerpt = text && el("p.excerpt", { dir: "auto" }, text.slice(0, LONGEST_EXCERPT));
    this.element = el("div.stack", [
      el("div.subject", el("h2", title(post)), details(post), excerpt),
      this.#warning,
      el("div.field", { role: "group", "aria-label": "Proposed tags", "aria-live": "polite" }, [
        el(
          "div.field-head",
          el("span.label", "Proposed tags"),
          el("span.hint.not-on-phone", "↑ ↓ choose, Space ticks"),
        ),
        this.#region.element,
      ]),
      this.#typed.element,
    ]);
  }

  /** Propose tags once the earlier writes are over, so that the proposal draws on them. */
  load() {
    const { api, writes } = this.#session;
    const earlier = writes.finished();
    // The list goes on past the likely tags, since ticking is quicker than typing.
    const query = { ...this.#query, limit: MOST_OFFERED, fill: true, new_tags: true };
    const request = async () => {
      await earlier;
      const found = (await api.call("suggest_tags", query)).filter(({ score }) => score >= OFFERED_FROM);
      const unlisted = [...this.#ticks].filter(
        ([tag, isOn]) => isOn && !found.some((one) => one.tag === tag),
      );
      this.#suggestions = [...found, ...unlisted.map(([tag]) => ({ tag, reasons: [] }))];
    };
    this.#loaded = this.#region.load(request, () => this.#render());
  }

  get shown() {
    return this.#suggestions.map(({ tag }) => tag);
  }

  /** Whether the proposal has arrived, and no tag is ticked or typed. */
  get isEmpty() {
    const isWaiting = this.#region.isBusy || this.#typed.completing;
    return !isWaiting && !this.#typed.commit().length && !this.#ticked().length;
  }

  /** Resolve to the ticked and the typed tags, once the proposal has arrived. */
  async chosen() {
    this.#typed.commit();
    await Promise.all([this.#loaded, this.#typed.completing]);
    const ticked = this.#ticked();
    this.#draft.update({ ticks: [...this.shown, ...ticked].map((tag) => [tag, ticked.includes(tag)]) });
    return [...ticked, ...this.#typed.tags.filter((tag) => !ticked.map(tagKey).includes(tagKey(tag)))];
  }

  /** Put what the person has typed and ticked in the draft. */
  keep() {
    this.#draft.update({ tags: this.#typed.tags, typing: this.#typed.typing });
  }

  /** Move the focus one step through the proposed tags and the field. */
  moveFocus(step) {
    const stops = [...this.#boxes, this.input];
    const position = stops.includes(document.activeElement) ? stops.indexOf(document.activeElement) : -1;
    stops.at((position + step) % stops.length).focus();
  }

  /** Say why the post has come back. Without a reason, take the warning away. */
  warn(reason) {
    fill(this.#warning, reason);
  }

  get #ticks() {
    return new Map(this.#draft.value.ticks);
  }

  get #boxes() {
    return [...this.#region.element.querySelectorAll("input")];
  }

  /** Return the tags that the person has ticked, and the likely ones that no other spelling stands for. */
  #ticked() {
    const ticks = this.#ticks;
    const ticked = [...ticks.keys()].filter((tag) => ticks.get(tag));
    const known = this.#suggestions.filter((suggestion) => !isNewTag(suggestion));
    for (const [index, { tag, score }] of known.entries()) {
      const others = [...ticks.keys(), ...ticked, ...this.#typed.tags].filter((other) => other !== tag);
      const isSpelt = others.some((other) => ticks.get(other) !== false && roughKey(other) === roughKey(tag));
      if (!ticks.has(tag) && !isSpelt && score >= (index ? TICKED_FROM : FIRST_TICKED_FROM)) ticked.push(tag);
    }
    return ticked.sort((a, b) => this.shown.indexOf(a) - this.shown.indexOf(b));
  }

  #render() {
    if (!this.#suggestions.length)
      return empty("Nothing points to a tag yet. Each post that you tag helps with the next.");
    // One tick fixes all the others, so that it changes no box but its own.
    const onchange = () => this.#draft.update({ ticks: this.#boxes.map((box) => [box.value, box.checked]) });
    const ticked = this.#ticked();
    const row = (suggestion) => {
      const { tag } = suggestion;
      const box = el("input", {
        type: "checkbox",
        value: tag,
        checked: ticked.includes(tag),
        "data-key": tag,
      });
      const parts = suggestionParts(suggestion, this.#session.privateTags.wouldHide(tag));
      return el("li", el("label.suggestion", box, parts));
    };
    return el("ul.suggestions", { onchange }, this.#suggestions.map(row));
  }
}
