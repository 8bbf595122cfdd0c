// The dialog that merges tags or renames one. It can be confirmed only after a dry run of what it now says.

import { choice, el, field } from "../dom.js";
import { privateMark } from "../private-tags.js";
import { openDialog } from "../widgets/dialog.js";
import { TYPING_PAUSE } from "../widgets/latest.js";
import { Region } from "../widgets/region.js";
import { count, quoted, tagKey } from "../words.js";

const CAPITALS_DIFFER =
  "Some posts spell this tag with other capitals. Keep the name to make them agree, or type a new one.";

/**
 * Offer to make one tag of `group`, on the posts of `user`, or on the public tags of `everybody`.
 * `known` lists the tags in use, and `ondone` is given the new tag and the number of changed posts.
 */
export function openMergeDialog(api, { user, everybody, group, known, ondone }) {
  const isRename = group.length === 1;
  const action = isRename ? "Rename" : "Merge";
  const boxes = group.map(() => el("input", { type: "checkbox", checked: true }));
  // A private name would take the tag out of public view on every post that it reached.
  const { tag: value } = group.find(({ isPrivate }) => !isPrivate) ?? group[0];
  const name = el("input", { value, required: true, dir: "auto", autocapitalize: "none", autofocus: true });
  const preview = new Region();
  const chosen = () => ({
    tags: group.filter((_, index) => boxes[index].checked).map(({ tag }) => tag),
    into: name.value.trim(),
  });
  const members = group.map(({ tag, posts, isPrivate }, index) =>
    choice(boxes[index], [el("bdi", tag), isPrivate && privateMark()], count(posts, "post")),
  );
  const dialog = openDialog({
    title: isRename ? ["Rename ", quoted(group[0].tag)] : "Merge tags",
    body: [
      !isRename && el("div.choices", { role: "group", "aria-label": "Tags to merge" }, members),
      field(isRename ? "New name" : "Merge into", name),
      el("div.preview", { role: "status" }, preview.element),
    ],
    action,
    async onsubmit() {
      const merge = chosen();
      const posts = await api.call("merge_tags", { ...merge, user: everybody ? undefined : user });
      dialog.close();
      ondone(merge.into, posts);
    },
  });

  function describe({ tags, into }, { changed, published, hidden }) {
    const isSameName = isRename && into === group[0].tag;
    if (!changed) return el("p", isSameName ? "Type the new name." : "No post would change.");
    const existing = known.find(({ tag }) => tagKey(tag) === tagKey(into));
    const joins = existing && !tags.some((tag) => tagKey(tag) === tagKey(into));
    const scope = everybody
      ? "This rewrites every user’s public tags, which stay public."
      : "Only this user’s posts change.";
    const exposure = ` is private today. It will become public on ${count(published, "post")}.`;
    const hiding = ` will be private on ${count(hidden, "post")} where the tag is public today.`;
    return [
      hidden > 0 && el("p", quoted(into), hiding),
      published > 0 && el("p.problem", el("span", quoted(into), exposure)),
      isSameName && el("p", CAPITALS_DIFFER),
      el("p", el("strong", `${count(changed, "post")} will change`), " to use ", quoted(into), "."),
      joins &&
        el("p", quoted(existing.tag), ` is already on ${count(existing.posts, "post")}, so the tags become one.`),
      el("p.hint", scope, (joins || !isRename) && " A merge cannot be undone."),
    ];
  }

  function dryRun(pause) {
    const merge = chosen();
    dialog.submit.disabled = true;
    if (!merge.into || !merge.tags.length)
      return preview.show(el("p", merge.into ? "Tick a tag." : "Type a name."));
    preview.show(el("p.hint", "Counting the posts…"));
    const render = (counts) => {
      dialog.submit.disabled = !counts.changed;
      dialog.submit.textContent = counts.published ? `${action} and make public` : action;
      return describe(merge, counts);
    };
    preview.load(() => api.page("preview_merge", { ...merge, user, everybody }), render, pause);
  }

  dialog.addEventListener("input", () => dryRun(2 * TYPING_PAUSE));
  name.select();
  dryRun();
}
