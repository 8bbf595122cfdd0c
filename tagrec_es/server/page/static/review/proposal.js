// One untagged post with its proposed tags, which can be ticked and added to.
//
// The proposal is made when the post is shown, so it draws on every tag that has been accepted before it.

import { el } from "../dom.js";
import { details, title } from "../widgets/post.js";
import { empty, Region } from "../widgets/region.js";
import { suggestionParts } from "../widgets/suggestion.js";
import { TagInput } from "../widgets/tag-input.js";

/** A tag is ticked at first if it is the likeliest, or is at least this likely. */
const LIKELY = 0.5;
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
  #offers = [];
  #more;

  constructor(api, post) {
    const query = {
      user: post.user,
      item: post.item,
      url: post.url || undefined,
      title: post.title,
      text: post.text,
      now: post.time,
    };
    const suggestions = new Region();
    this.#more = new TagInput({
      label: "Other tags",
      placeholder: "Type a tag",
      complete: (prefix) => api.call("suggest_tags", { ...query, tags: this.#chosen(), prefix, limit: 6 }),
    });
    this.input = this.#more.input;
    this.isReady = () => suggestions.element.ariaBusy === "false";
    this.element = el(
      "div.stack",
      el(
        "div.subject",
        el("h2", title(post)),
        details(post),
        post.text && el("p.excerpt", { dir: "auto" }, post.text.slice(0, LONGEST_EXCERPT)),
      ),
      el(
        "div.field",
        { role: "group", "aria-label": "Proposed tags", "aria-live": "polite" },
        el("span.label", "Proposed tags"),
        suggestions.element,
      ),
      this.#more.element,
    );
    suggestions.load(
      () => propose(api, query),
      (found) => this.#render(found),
    );
  }

  get shown() {
    return this.#offers.map(({ tag }) => tag);
  }

  /** Return the ticked tags and the typed ones, including one that is still being typed. */
  commit() {
    this.#more.commit();
    return this.#chosen();
  }

  toggle(index) {
    this.#offers[index]?.box.click();
  }

  #chosen() {
    return [...this.#offers.filter(({ box }) => box.checked).map(({ tag }) => tag), ...this.#more.tags];
  }

  #render(suggestions) {
    if (!suggestions.length)
      return empty("Nothing points to a tag yet. Each post that you tag helps with the next.");
    this.#offers = suggestions.map(({ tag, score }, index) => ({
      tag,
      box: el("input", {
        type: "checkbox",
        checked: index === 0 || score >= LIKELY,
        "aria-keyshortcuts": index + 1,
      }),
    }));
    const entry = (suggestion, index) =>
      el(
        "li",
        el(
          "label.suggestion",
          this.#offers[index].box,
          suggestionParts(suggestion),
          el("kbd", { "aria-hidden": "true" }, index + 1),
        ),
      );
    return el("ul.suggestions", suggestions.map(entry));
  }
}
