// The dialog that merges tags or renames one. It can be confirmed only after a dry run of what it now says.

import { choice, el, field } from "../dom.js";
import { openDialog } from "../widgets/dialog.js";
import { TYPING_PAUSE } from "../widgets/latest.js";
import { Region } from "../widgets/region.js";
import { count, quoted, tagKey } from "../words.js";

/**
 * Offer to make one tag of `group`, on the posts of `user` or else on everybody's public tags.
 * `known` lists the tags in use, and `ondone` is given the new tag and the number of changed posts.
 */
export function openMergeDialog(api, user, group, known, ondone) {
  const isRename = group.length === 1;
  const boxes = group.map(() => el("input", { type: "checkbox", checked: true }));
  const name = el("input", {
    value: group[0].tag,
    required: true,
    dir: "auto",
    autocapitalize: "none",
    autofocus: true,
  });
  const preview = new Region();
  const request = () => ({
    tags: group.filter((_, index) => boxes[index].checked).map(({ tag }) => tag),
    into: name.value.trim(),
    user,
  });
  const members = group.map(({ tag, posts }, index) =>
    choice(boxes[index], el("bdi", tag), count(posts, "post")),
  );
  const dialog = openDialog({
    title: isRename ? ["Rename ", quoted(group[0].tag)] : "Merge tags",
    body: [
      !isRename && el("div.choices", { role: "group", "aria-label": "Tags to merge" }, members),
      field(isRename ? "New name" : "Merge into", name),
      el("div.preview", { role: "status" }, preview.element),
    ],
    action: isRename ? "Rename" : "Merge",
    async onsubmit() {
      const values = request();
      const posts = await api.call("merge_tags", values);
      dialog.close();
      ondone(values.into, posts);
    },
  });

  function describe({ tags, into }, posts) {
    if (!posts) return el("p", "No post would change.");
    const existing = known.find(({ tag }) => tagKey(tag) === tagKey(into));
    const joins = existing && !tags.some((tag) => tagKey(tag) === tagKey(into));
    return [
      el("p", el("strong", `${count(posts, "post")} will change`), " to use ", quoted(into), "."),
      joins &&
        el(
          "p",
          quoted(existing.tag),
          ` is already on ${count(existing.posts, "post")}, so the tags become one.`,
        ),
      el("p.hint", [
        user === undefined
          ? "This rewrites every user’s public tags, and no private ones."
          : "Only this user’s posts change.",
        (joins || !isRename) && " A merge cannot be undone.",
      ]),
    ];
  }

  function dryRun(pause) {
    const values = request();
    dialog.submit.disabled = true;
    if (!values.into || !values.tags.length)
      return preview.show(el("p", values.into ? "Tick a tag." : "Type a name."));
    preview.show(el("p.hint", "Counting the posts…"));
    const render = (posts) => {
      dialog.submit.disabled = !posts;
      return describe(values, posts);
    };
    preview.load(() => api.call("merge_tags", { ...values, dry_run: true }), render, pause);
  }

  dialog.addEventListener("input", () => dryRun(2 * TYPING_PAUSE));
  name.select();
  dryRun();
}
