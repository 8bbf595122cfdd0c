// The table of tags with their counts. It shows a page of rows at a time, so thousands of tags stay quick.

import { button, el, fill } from "../dom.js";
import { privateMark } from "../private-tags.js";
import { empty } from "../widgets/region.js";
import { count, number, short, tagKey } from "../words.js";

const PAGE = 50;
const collator = new Intl.Collator(undefined, { numeric: true });
const ORDERS = {
  "Most used": (tags) => tags,
  "Least used": (tags) => tags.toReversed(),
  "By name": (tags) => tags.toSorted((a, b) => collator.compare(a.tag, b.tag)),
};

export class TagTable {
  all = [];
  #actions;
  #withPeople = false;
  #mostPosts = 0;
  #ordered = [];
  #selected = new Set();
  #limit = PAGE;
  #filter = el("input", {
    type: "search",
    "aria-label": "Find a tag",
    placeholder: "Find a tag",
    dir: "auto",
    autocapitalize: "none",
  });
  #order = el(
    "select",
    { "aria-label": "Order" },
    Object.keys(ORDERS).map((name) => el("option", name)),
  );
  #summary = el("p.hint", { role: "status" });
  #rows = el("div");
  #selection = el("div.selection");

  /** `merge` is given the tags to merge, or the one tag to rename. `remove` is given those to remove. */
  constructor(draft, actions) {
    draft.bind("filter", this.#filter);
    this.#actions = actions;
    this.#filter.addEventListener("input", () => this.#renderRows(PAGE));
    this.#order.addEventListener("change", () => this.#sort(PAGE));
  }

  /** Take in the tags, commonest first, and return the elements that show them. */
  render(tags, withPeople) {
    this.all = tags;
    this.#withPeople = withPeople;
    this.#mostPosts = tags.reduce((most, { posts }) => Math.max(most, posts), 0);
    if (!tags.length) return empty(withPeople ? "No public post has a tag." : "This user has no tags yet.");
    this.#selected.clear();
    this.#renderSelection();
    this.#sort(this.#limit);
    return [el("div.filters", this.#filter, this.#order), this.#summary, this.#rows, this.#selection];
  }

  #sort(limit) {
    this.#ordered = ORDERS[this.#order.value](this.all);
    this.#renderRows(limit);
  }

  #renderRows(limit) {
    this.#limit = limit;
    const wanted = tagKey(this.#filter.value.trim());
    const found = this.#ordered.filter(({ tag }) => tagKey(tag).includes(wanted));
    this.#summary.textContent = (wanted ? `${number(found.length)} of ` : "") + count(this.all.length, "tag");
    const heading = (name, selector = "th") => el(selector, { scope: "col" }, name);
    const head = el(
      "tr",
      heading("Tag"),
      heading("Posts", "th.number"),
      this.#withPeople && heading("People", "th.number"),
      heading(el("span.unseen", "Action"), "th.action"),
    );
    const more = () => this.#renderRows(limit + 4 * PAGE);
    fill(
      this.#rows,
      found.length
        ? el(
            "table",
            el("thead", head),
            el(
              "tbody",
              found.slice(0, limit).map((info) => this.#row(info)),
            ),
          )
        : empty("No tag has those letters."),
      found.length > limit && button("plain.more", "Show more", more),
    );
  }

  #row(info) {
    const onchange = (event) => {
      this.#selected[event.target.checked ? "add" : "delete"](info);
      this.#renderSelection();
    };
    const box = el("input", {
      type: "checkbox",
      checked: this.#selected.has(info),
      "data-key": info.tag,
      onchange,
    });
    const posts = el("td.number", el("span.amount", number(info.posts)));
    posts.style.setProperty("--share", info.posts / this.#mostPosts);
    const action = (classes, verb, open) =>
      button(classes, verb, () => open([info]), { "aria-label": `${verb} ${short(info.tag)}` });
    const { merge, remove } = this.#actions;
    const label = el("label.choice", box, el("bdi", info.tag), info.isPrivate && privateMark());
    return el(
      "tr",
      el("th", { scope: "row" }, label),
      posts,
      this.#withPeople && el("td.number", number(info.users)),
      el(
        "td.action",
        action("quiet.small", "Rename", merge),
        action("quiet.small.not-on-phone", "Remove", remove),
      ),
    );
  }

  #renderSelection() {
    const tags = this.all.filter((info) => this.#selected.has(info));
    const clear = () => {
      this.#selected.clear();
      this.#renderSelection();
      this.#renderRows(this.#limit);
      this.#filter.focus();
    };
    fill(
      this.#selection,
      tags.length > 0 && [
        el("span", `${number(tags.length)} selected`),
        button("quiet.small", "Clear", clear),
        button("plain.small", "Remove…", () => this.#actions.remove(tags), {
          "aria-label": "Remove selected…",
        }),
        button("primary.small", "Merge…", () => this.#actions.merge(tags), {
          "aria-label": "Merge selected…",
          disabled: tags.length < 2,
        }),
      ],
    );
  }
}
