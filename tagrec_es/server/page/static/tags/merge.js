// The dialogs that merge, rename and remove tags. Each can be confirmed only after a dry run of what it says.

import { choice, el, field } from "../dom.js";
import { privateMark } from "../private-tags.js";
import { openDialog } from "../widgets/dialog.js";
import { TYPING_PAUSE } from "../widgets/latest.js";
import { Region } from "../widgets/region.js";
import { count, number, quoted, quotedList, tagKey } from "../words.js";
import { PATIENCE } from "../writes.js";

const CAPITALS_DIFFER =
  "Some posts spell this tag with other capitals. Keep the name to make them agree, or type a new one.";
const MILLISECONDS_A_POST = 10;

/** Make one of the calls that rewrite tags. Its dry run has counted the `expected` posts. */
function rewrite({ api, writes, toast }, dialog, call, values, { verb, expected, success, onchanged }) {
  return writes.make({
    name: values.tags.join(", "),
    verb,
    patience: PATIENCE + expected * MILLISECONDS_A_POST,
    send: (signal) => api.call(call, values, signal),
    async ask(signal) {
      const left = await api.call(call, { ...values, dry_run: true }, signal);
      const part = `The store has changed ${number(expected - left)} of ${count(expected, "post")}.`;
      return {
        isDone: !left,
        answer: expected,
        part: left < expected && `${part} Do it again for the rest.`,
      };
    },
    say: dialog.say,
    done(posts) {
      dialog.close();
      toast.show(el("p.success", success(count(Math.max(posts, expected), "post"))));
      onchanged();
    },
    failed(message) {
      dialog.say(message);
      dialog.dispatchEvent(new Event("input")); // The dry run is made again.
      onchanged();
    },
  });
}

/** Offer to take the tags of `group` off the user's posts, or off the public posts of `everybody`. */
export function openRemoveDialog(session, { everybody, group, onchanged }) {
  const tags = group.map(({ tag }) => tag);
  const values = { tags, user: everybody ? undefined : session.user };
  const preview = new Region();
  const success = (posts) => ["Removed ", quotedList(tags), ` from ${posts}.`];
  let expected;
  const dialog = openDialog({
    title: tags.length > 1 ? "Remove tags" : "Remove a tag",
    body: el("div.preview", { role: "status" }, preview.element),
    action: "Remove",
    toast: session.toast,
    onsubmit: () =>
      rewrite(session, dialog, "remove_tags", values, { verb: "removed", expected, success, onchanged }),
  });

  function dryRun() {
    const scope = everybody ? "This changes every user’s public tags." : "Only this user’s posts change.";
    const render = (posts) => {
      dialog.submit.disabled = !(expected = posts);
      return [
        el("p", el("strong", `${count(posts, "post")} will lose`), " ", quotedList(tags), "."),
        el("p.hint", scope, " The posts stay stored. This cannot be undone."),
      ];
    };
    dialog.submit.disabled = true;
    preview.load(() => session.api.call("remove_tags", { ...values, dry_run: true }), render);
  }

  dialog.addEventListener("input", dryRun);
  dryRun();
}

/**
 * Offer to make one tag of `group`, on the user's posts, or on the public tags of `everybody`.
 * `known` lists the tags in use, and `onchanged` is called if posts may have changed.
 */
export function openMergeDialog(session, { everybody, group, known, onchanged }) {
  const { api, user, drafts, toast } = session;
  const isRename = group.length === 1;
  const action = isRename ? "Rename" : "Merge";
  const boxes = group.map(() => el("input", { type: "checkbox", checked: true }));
  // A private name would take the tag out of public view on every post that it reached.
  const { tag: value } = group.find(({ isPrivate }) => !isPrivate) ?? group[0];
  const name = el("input", { value, required: true, dir: "auto", autocapitalize: "none", autofocus: true });
  const preview = new Region();
  let expected;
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
    draft: drafts.open("merge", JSON.stringify(group.map(({ tag }) => tag))),
    toast,
    onsubmit() {
      const values = { ...chosen(), user: everybody ? undefined : user };
      const success = (posts) => [`Changed ${posts} to use `, quoted(values.into), "."];
      const verb = isRename ? "renamed" : "merged";
      return rewrite(session, dialog, "merge_tags", values, { verb, expected, success, onchanged });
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
        el(
          "p",
          quoted(existing.tag),
          ` is already on ${count(existing.posts, "post")}, so the tags become one.`,
        ),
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
      dialog.submit.disabled = !(expected = counts.changed);
      dialog.submit.textContent = counts.published ? `${action} and make public` : action;
      return describe(merge, counts);
    };
    preview.load(() => api.page("preview_merge", { ...merge, user, everybody }), render, pause);
  }

  dialog.addEventListener("input", () => dryRun(2 * TYPING_PAUSE));
  name.select();
  dryRun();
}
