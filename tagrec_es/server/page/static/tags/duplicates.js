// Lists the groups of tags that probably mean one thing.

import { button, el, fill } from "../dom.js";
import { empty } from "../widgets/region.js";
import { count, number, short } from "../words.js";

const PAGE = 8;

const keyOf = (group) => JSON.stringify(group.map(({ tag }) => tag));

/** Make the list. `ignored` collects the groups that the person keeps apart, and `merge` is given a group. */
export function duplicateList(groups, ignored, merge) {
  const element = el("div", { tabindex: -1 });
  let limit = PAGE;

  function render(focusAt) {
    const open = groups.filter((group) => !ignored.has(keyOf(group)));
    if (!open.length)
      return fill(element, empty(groups.length ? "There are no more groups." : "No two tags look alike."));
    const list = el("ul.rows", open.slice(0, limit).map(entry));
    const more = () => render((limit += 4 * PAGE) - 4 * PAGE);
    const summary = el("p.hint", `${count(open.length, "group")}, the surest first`);
    fill(element, summary, list, open.length > limit && button("plain.more", "Show more", more));
    list.children[Math.min(focusAt, open.length - 1)]?.querySelector("button").focus();
    return element;
  }

  function entry(group, index) {
    const names = short(group.map(({ tag }) => tag).join(", "));
    const ignore = () => {
      ignored.add(keyOf(group));
      element.focus();
      render(index);
    };
    return el(
      "li.row.group",
      el(
        "div.details",
        group.map(({ tag, posts }) => el("span.tag", el("bdi", tag), el("i", number(posts)))),
      ),
      el("div.row-actions", [
        button("plain.small", "Merge…", () => merge(group), { "aria-label": `Merge ${names}` }),
        button("quiet.small", "Ignore", ignore, { "aria-label": `Ignore ${names}` }),
      ]),
    );
  }

  return render();
}
