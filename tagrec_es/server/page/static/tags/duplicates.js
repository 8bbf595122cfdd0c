// Lists the groups of tags that probably mean one thing, and those that the person keeps apart.

import { button, el, fill } from "../dom.js";
import { privateMark } from "../private-tags.js";
import { empty, Region } from "../widgets/region.js";
import { count, number, sameTags, short } from "../words.js";

const PAGE = 8;

export class Duplicates {
  #session;
  #merge;
  #region = new Region();
  #ignoredList = el("div");
  #ignoredSummary = el("summary");
  #ignored = el("details.ignored", { hidden: true }, this.#ignoredSummary, this.#ignoredList);
  #limit = PAGE;
  /** Whose tags are listed, or undefined for everybody's public ones. */
  #owner;

  element = el("div", this.#region.element, this.#ignored);

  /** `merge` is given a group. */
  constructor(session, merge) {
    this.#session = session;
    this.#merge = merge;
  }

  clear() {
    this.#region.show();
    this.#ignored.hidden = true;
    this.#limit = PAGE;
  }

  load(user) {
    const { api, privateTags } = this.#session;
    this.#owner = user;
    const ask = (call) => api.call(call, { user });
    const request = () => Promise.all([ask("duplicate_tags"), ask("ignored_duplicates"), privateTags.load()]);
    const marked = (info) => ({ ...info, isPrivate: user && privateTags.has(info.tag) });
    this.#region.load(request, ([groups, ignored]) => {
      this.#showIgnored(ignored.map((tags) => tags.map((tag) => marked({ tag }))));
      return this.#list(groups.map((group) => group.map(marked)));
    });
  }

  #list(groups) {
    if (!groups.length) return empty(`No ${this.#ignored.hidden ? "two" : "other"} tags look alike.`);
    const row = (group) =>
      groupRow(group, [
        groupButton("plain", "Merge…", group, () => this.#merge(group)),
        groupButton("quiet", "Ignore", group, () => this.#setIgnored(group, true)),
      ]);
    const more = () => {
      this.#limit += 4 * PAGE;
      this.#region.show(this.#list(groups));
    };
    return [
      el("p.hint", `${count(groups.length, "group")}, the surest first`),
      el("ul.rows", groups.slice(0, this.#limit).map(row)),
      groups.length > this.#limit && button("plain.more", "Show more", more),
    ];
  }

  #showIgnored(groups) {
    const row = (group) =>
      groupRow(
        group,
        groupButton("quiet", "Bring back", group, () => this.#setIgnored(group, false)),
      );
    if (!groups.length && this.#ignored.contains(document.activeElement))
      this.element.closest(".card").querySelector("h2").focus({ preventScroll: true });
    this.#ignored.hidden = !groups.length;
    fill(this.#ignoredSummary, count(groups.length, "ignored group"));
    fill(this.#ignoredList, el("ul.rows", groups.map(row)));
  }

  #setIgnored(group, isIgnored) {
    const { api, writes } = this.#session;
    const [user, tags] = [this.#owner, group.map(({ tag }) => tag)];
    writes.make({
      name: tags.join(", "),
      verb: isIgnored ? "ignored" : "brought back",
      send: (signal) =>
        api.call(isIgnored ? "ignore_duplicates" : "unignore_duplicates", { tags, user }, signal),
      async ask(signal) {
        const ignored = await api.call("ignored_duplicates", { user }, signal);
        return { isDone: ignored.some((other) => sameTags(other, tags)) === isIgnored };
      },
      done: () => this.load(this.#owner),
    });
  }
}

function groupRow(group, buttons) {
  const counted = ({ tag, posts, isPrivate }) =>
    el("span.tag", el("bdi", tag), isPrivate && privateMark(), posts !== undefined && el("i", number(posts)));
  return el("li.row.group", el("div.details", group.map(counted)), el("div.row-actions", buttons));
}

function groupButton(kind, label, group, onclick) {
  const names = short(group.map(({ tag }) => tag).join(", "));
  return button(`${kind}.small`, label, onclick, { "aria-label": `${label.replace("…", "")} ${names}` });
}
