// Shows the parts of a post or of a recommended item.

import { button, el } from "../dom.js";
import { privateMark } from "../private-tags.js";
import { date, number, quoted, quotedList, sentence, short } from "../words.js";

const MOST_TAGS = 8;

/**
 * Return a post's http or https address as a URL, or undefined if it has none. Nothing else may be a link.
 */
function addressOf({ url, item }) {
  const link = [url, item].find((text) => /^https?:\/\//i.test(text ?? "") && URL.canParse(text));
  return link && new URL(link);
}

export const nameOf = (post) => post.title.trim() || post.url || post.item;

export function title(post) {
  const address = addressOf(post);
  if (!address) return el("span.title", { dir: "auto" }, nameOf(post));
  return el(
    "a.title",
    { href: address.href, target: "_blank", rel: "noreferrer", dir: "auto" },
    nameOf(post),
  );
}

/** Say where a post is from, when it was saved and whether it is private, and list its tags. */
export function details(post) {
  const tags = post.tags.slice(0, MOST_TAGS);
  return el(
    "div.details",
    el("bdi.site", addressOf(post)?.host.replace(/^www\./, "") ?? short(post.item)),
    post.time && el("span", date(post.time)),
    post.private && el("span.badge", "Private"),
    tags.map((tag) => el("span.tag", el("bdi", tag), post.private_tags?.includes(tag) && privateMark())),
    post.tags.length > tags.length && el("span", `and ${number(post.tags.length - tags.length)} more`),
  );
}

/** Make a sentence that names the private tags of a public post, or return false if it has none. */
export function privateTagsNote({ private: isPrivate, private_tags: tags }) {
  const ending = tags.length === 1 ? " is stored as a private tag." : " are stored as private tags.";
  return !isPrivate && tags.length > 0 && [" ", quotedList(tags), ending];
}

/** Give a result's two strongest reasons, as the library words them. */
export function reasons(result) {
  return el(
    "span.reasons",
    result.reasons.slice(0, 2).map((reason) => [el("bdi", sentence(reason.text)), " "]),
  );
}

/** Make the parts of a row in a list of posts or items. */
export function rowParts(post, ...buttons) {
  return [title(post), details(post), post.reasons && reasons(post), el("div.row-actions", buttons)];
}

/**
 * Make what stands in the row of a post that has gone. Its Undo is at the far side from the row's buttons.
 */
export function goneParts(post, fate, undo, attributes) {
  return el(
    "div.gone",
    el("span", quoted(nameOf(post)), fate),
    button("plain.small", "Undo", undo, attributes),
  );
}

/** Make one of a row's buttons. */
export function action(label, post, onclick, attributes) {
  const name = { "aria-label": `${label}: ${short(nameOf(post))}` };
  return button("quiet.small", label, onclick, { ...name, ...attributes });
}

/** Return the items like an item or a draft. One that the user has saved is shown as their own post. */
export async function relatedItems({ api, user }, subject) {
  const found = await api.page("related", { user, ...subject });
  return found.map(({ result, own, is_liked: isLiked }) => ({ ...result, ...own, isLiked }));
}
