// The fields of the save form, with suggestions that follow the typing.
//
// If the user has saved the link already, that post is shown in place of the title, the notes and the privacy
// box. Those are only hidden, so they still hold what was typed when the link is changed again.

import { button, choice, el, field, fill } from "../dom.js";
import { TYPING_PAUSE } from "../widgets/latest.js";
import { details, title } from "../widgets/post.js";
import { empty, Region } from "../widgets/region.js";
import { suggestionParts } from "../widgets/suggestion.js";
import { TagInput } from "../widgets/tag-input.js";
import { LinkField } from "./link-field.js";

export class PostFields {
  /** The user's stored post of the link, or null if none is known. */
  stored = null;
  /** The tags that have been suggested for this link, for the service's count of those that people keep. */
  suggested = new Set();

  #api;
  #user;
  #privateTags;
  #events;
  #link;
  #tags;
  #title = el("input", { dir: "auto", enterkeyhint: "next" });
  #text = el("textarea", { rows: 2, dir: "auto" });
  #private = el("input", { type: "checkbox", checked: true });
  #newPost = el("div.stack", field("Title", this.#title), field("Notes", this.#text));
  #storedPost = el("div", { role: "status" });
  #suggestions = new Region();
  /** The tags that are in the field only because the stored post has them. */
  #tagsOfStored = [];

  /** `onedit` is told of the person's edits, and `onstored` is given each new value of `stored`. */
  constructor(api, user, privateTags, events) {
    this.#api = api;
    this.#user = user;
    this.#privateTags = privateTags;
    this.#events = events;
    const find = (item) => api.page("find", { user, item });
    this.#link = new LinkField(find, (post) => this.showStored(post));
    this.#tags = new TagInput({
      label: "Tags",
      isPrivate: (tag) => this.#isPrivate(tag),
      complete: (prefix) => api.call("suggest_tags", { ...this.#query(), prefix, limit: 6 }),
      onchange: () => {
        events.onedit();
        this.#suggest();
      },
    });
    for (const input of [this.#title, this.#text])
      input.addEventListener("input", () => this.#suggest(TYPING_PAUSE));
    onEnter(this.#link.input, () => (this.stored ? this.#tags.input : this.#title).focus());
    onEnter(this.#title, () => this.#text.focus());
    this.privacyBox = choice(this.#private, "Private");
    this.element = el("div.stack", { oninput: events.onedit }, [
      field("Link", this.#link.input),
      this.#storedPost,
      this.#newPost,
      this.#tags.element,
      el("div.field", { role: "group", "aria-label": "Suggested tags" }, [
        el("span.label", "Suggested"),
        this.#suggestions.element,
      ]),
    ]);
    this.#suggest();
  }

  /** Say whether a new post is private. This does not change a box that the person has ticked or unticked. */
  setPrivateByDefault(isPrivate) {
    this.#private.defaultChecked = isPrivate;
  }

  /** A promise of the completions that Tab has asked for, or null if none is on its way. */
  get completing() {
    return this.#tags.completing;
  }

  /** Return what the fields hold, including a tag that is still being typed. */
  read() {
    this.#link.cancel();
    this.#tags.commit();
    return { ...this.#values(), private: this.#private.checked };
  }

  /** Return what the fields hold, without the tags that came from the stored post. */
  readDraft() {
    return { ...this.read(), tags: this.#ownTags() };
  }

  /** Replace what the fields hold. Whatever `draft` leaves out is emptied. */
  write({ item = "", url, title = "", text = "", tags = [], private: isPrivate }) {
    this.#private.form.reset();
    if (isPrivate !== undefined) this.#private.checked = isPrivate;
    this.#title.value = title;
    this.#text.value = text;
    this.#tagsOfStored = [];
    this.#tags.tags = tags;
    this.#link.identity = { item, url };
  }

  /** Move the focus to the link if there is none yet, and otherwise to the tags. */
  focus() {
    (this.#link.input.value ? this.#tags.input : this.#link.input).focus();
  }

  /** Show a stored post, and put its tags before the chosen ones. Null goes back to a new post. */
  showStored(post) {
    const own = this.#ownTags();
    this.stored = post;
    this.#tags.putFirst(post?.tags ?? [], this.#tagsOfStored);
    this.#tagsOfStored = post?.tags.filter((tag) => !own.includes(tag)) ?? [];
    if (post && this.#newPost.contains(document.activeElement)) this.#tags.input.focus();
    this.#newPost.hidden = this.privacyBox.hidden = Boolean(post);
    fill(this.#storedPost, post && storedPost(post));
    this.suggested.clear();
    this.#suggest(post ? 0 : 2 * TYPING_PAUSE);
    this.#events.onstored(post);
  }

  #ownTags() {
    return this.#tags.tags.filter((tag) => !this.#tagsOfStored.includes(tag));
  }

  #isPrivate(tag) {
    return this.stored?.private_tags.includes(tag) || this.#privateTags.wouldHide(tag);
  }

  #values() {
    const typed = { ...this.#link.identity, title: this.#title.value, text: this.#text.value };
    return { ...typed, tags: this.#tags.tags };
  }

  #query() {
    const { item, url, title, text } = this.stored ?? this.#values();
    return { user: this.#user, item: item || undefined, url, title, text, tags: this.#tags.tags };
  }

  #suggest(pause) {
    const query = this.#query();
    if (!(query.item || query.title || query.text || query.tags.length))
      return this.#suggestions.show(empty("Suggestions appear as you type a link or a title."));
    const render = (found) => {
      const rows = found.map((suggestion) => this.#suggestionRow(suggestion));
      return rows.length ? el("ul.suggestions", rows) : empty("Nothing points to another tag.");
    };
    this.#suggestions.load(() => this.#api.call("suggest_tags", query), render, pause);
  }

  #suggestionRow(suggestion) {
    const { tag } = suggestion;
    this.suggested.add(tag);
    const choose = (event) => {
      // This button is about to go, so a keyboard's focus moves to the field. After a tap the focus does not
      // move, because that would open a phone's keyboard.
      const isKeyboard = event.detail === 0;
      if (isKeyboard) this.#tags.input.focus();
      this.#tags.add(tag);
    };
    const plus = el("span.plus", { "aria-hidden": "true" }, "+");
    return el("li", button("suggestion", [plus, suggestionParts(suggestion, this.#isPrivate(tag))], choose));
  }
}

function storedPost(post) {
  return el("div.preview.stack", [
    el("div", title(post), details({ ...post, tags: [] })),
    el("p.hint", "This link is saved already. Only its tags can be changed here."),
  ]);
}

/** Make Enter in a field call `next`, in place of submitting the form. */
function onEnter(input, next) {
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    next();
  });
}
