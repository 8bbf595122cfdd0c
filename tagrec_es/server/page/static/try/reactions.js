// Likes and "Not interested": the write, the Like button, and the dialog that takes them back.

import { choice, el, fill } from "../dom.js";
import { openDialog } from "../widgets/dialog.js";
import { action, nameOf } from "../widgets/post.js";
import { empty, Region } from "../widgets/region.js";
import { quoted, short } from "../words.js";

const MOST_TITLES = 1000;
const KINDS = {
  like: { on: "liked", off: "unliked", title: "Liked items", action: "Unlike" },
  dismiss: { on: "hidden", off: "brought back", title: "Hidden items", action: "Bring back" },
};

/** Store or delete the user's reaction to an item. `writes.js` describes the rest of `write`. */
export function setReaction({ api, user, writes, isPrivateByDefault }, post, kind, isOn, write) {
  const reaction = { user, item: post.item, kind };
  const reactions = [{ ...reaction, private: isPrivateByDefault }];
  return writes.make({
    name: nameOf(post),
    subject: `${kind} ${post.item}`,
    verb: KINDS[kind][isOn ? "on" : "off"],
    send: (signal) =>
      isOn ? api.call("react", { reactions }, signal) : api.call("unreact", reaction, signal),
    ask: async (signal) => ({ isDone: (await api.page("reacted", reaction, signal)).length > 0 === isOn }),
    ...write,
  });
}

export function likeButton(session, post) {
  const draw = (element, isLiked) => {
    element.ariaPressed = String(isLiked);
    return fill(element, isLiked ? "♥ Liked" : "Like");
  };
  const toggle = () => {
    const wanted = like.ariaPressed !== "true";
    const screen = like.closest(".columns");
    const where = session.isPrivateByDefault ? " in private." : " in public.";
    const done = () => {
      // The item may be in two lists.
      for (const other of screen.querySelectorAll(".like"))
        if (other.value === like.value) draw(other, wanted);
      session.toast.show(wanted && el("p.success", "Liked ", quoted(nameOf(post)), where));
    };
    setReaction(session, post, "like", wanted, { done });
  };
  const like = action("Like", post, toggle, { value: post.item });
  like.classList.add("like");
  return draw(like, Boolean(post.isLiked));
}

/** Return the items that a user has reacted to, each with the title that its public posts give it. */
async function reactedItems({ api, user }, kind) {
  const items = await api.page("reacted", { user, kind });
  if (!items.length) return [];
  // A reaction holds no title. The items are not hidden from a request that names no user.
  const only = items.slice(0, MOST_TITLES);
  const found = await api.call("recommend_items", { only, limit: only.length, method: "popular" });
  const titles = new Map(found.map(({ item, title }) => [item, title.trim()]));
  return items.map((item) => ({ item, title: titles.get(item) ?? "" }));
}

export function openReactionsDialog(session, kind, onchanged) {
  const list = new Region();
  const chosen = new Map();
  const dialog = openDialog({
    ...KINDS[kind],
    body: list.element,
    toast: session.toast,
    async onsubmit() {
      for (const [post, label] of [...chosen]) {
        const done = () => chosen.delete(post) && label.remove();
        await setReaction(session, post, kind, false, { done, say: dialog.say });
        if (chosen.has(post)) break;
      }
      if (!chosen.size) dialog.close();
      onchanged();
    },
  });
  dialog.submit.disabled = true;
  const row = (post) => {
    const onchange = ({ target }) => {
      if (target.checked) chosen.set(post, label);
      else chosen.delete(post);
      dialog.submit.disabled = !chosen.size;
    };
    const box = el("input", { type: "checkbox", onchange });
    const label = choice(box, el("bdi", short(nameOf(post))), post.title && short(post.item));
    return label;
  };
  const nothing = empty(`This user has ${KINDS[kind].on} nothing.`);
  list.load(
    () => reactedItems(session, kind),
    (found) => (found.length ? el("div.choices", found.map(row)) : nothing),
  );
}
