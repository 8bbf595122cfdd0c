// Lists the groups of tags that probably mean one thing.

import { button, el, fill } from "../dom.js";
import { privateMark } from "../private-tags.js";
import { empty } from "../widgets/region.js";
import { count, number, short } from "../words.js";

const PAGE = 8;

const keyOf = (group) => JSON.stringify(group.map(({ tag }) => tag));

const countedTag = ({ tag, posts, isPrivate }) =>
  el("span.tag", el("bdi", tag), isPrivate && privateMark(), el("i", number(posts)));

/** Make the list. `ignored` collects the groups that the person keeps apart, and `merge` is given a group. */
export function duplicateList(groups, ignored, merge) {
  const element = el("div", { tabindex: -1 });
  let limit = PAGE;

  /** Show the groups. With `focusAt`, move the focus to the group at that position. */
  function render(focusAt) {
    const open = groups.filter((group) => !ignored.has(keyOf(group)));
    if (!open.length)
      return fill(element, empty(groups.length ? "There are no more groups." : "No two tags look alike."));
    const list = el("ul.rows", open.slice(0, limit).map(row));
    const summary = el("p.hint", `${count(open.length, "group")}, the surest first`);
    fill(element, summary, list, open.length > limit && button("plain.more", "Show more", showMore));
    list.children[Math.min(focusAt, open.length - 1)]?.querySelector("button").focus();
    return element;
  }

  function showMore() {
    const firstNew = limit;
    limit += 4 * PAGE;
    render(firstNew);
  }

  function row(group, index) {
    const names = short(group.map(({ tag }) => tag).join(", "));
    const ignore = () => {
      ignored.add(keyOf(group));
      element.focus();
      render(index);
    };
    return el(
      "li.row.group",
      el("div.details", group.map(countedTag)),
      el("div.row-actions", [
        button("plain.small", "Merge…", () => merge(group), { "aria-label": `Merge ${names}` }),
        button("quiet.small", "Ignore", ignore, { "aria-label": `Ignore ${names}` }),
      ]),
    );
  }

  return render();
}
