// The card that saves a link.
//
// It never discards typing. A draft that has to make way for another link is set aside, and comes back
// afterwards.

import { card, el, fill } from "../dom.js";
import { hasWriting, PostEditor } from "../editor/editor.js";

const SET_ASIDE = "What you had typed is set aside. It comes back when you save or clear this link.";

export class SaveForm {
  #draft;
  #note = el("div", { role: "status" });
  #setAside;
  #onfound;

  /** `onchanged` follows each write, with the saved post if any. `onfound` gets each link that is shown. */
  constructor(session, { onchanged, onfound }) {
    this.#draft = session.drafts.open("form");
    this.#setAside = session.drafts.open("set aside");
    this.#onfound = onfound;
    this.editor = new PostEditor(session, this.#draft, {
      cancel: "Clear",
      onclose: () => this.#clear(),
      onundone: (draft) => this.#makeWayFor(draft),
      onchanged,
      onfound,
    });
    this.element = card("Save a link", null, el("div.stack", this.#note, this.editor.element));
  }

  /** Show the draft, and what the store now has of its link. */
  show() {
    fill(this.#note, this.#waiting.length > 0 && el("p.note", SET_ASIDE));
    this.editor.open();
  }

  /** Fill the form from a row of one of the lists. */
  open(post) {
    const { item, url, title, user } = post;
    // The user's own post may be private, so its title is never copied. The editor looks that post up.
    const isNew = user === undefined;
    const fresh = isNew && { offered: title, private: this.#draft.value.private || undefined };
    this.#makeWayFor({ item, url: url || undefined, isOpened: true, ...fresh });
    this.#onfound(post);
  }

  /** The drafts that have been set aside, oldest first. */
  get #waiting() {
    return this.#setAside.value.drafts ?? [];
  }

  #makeWayFor(draft) {
    const { value } = this.#draft;
    const isTyped = hasWriting(value) || (value.item && !value.isOpened);
    this.#replace(draft, isTyped ? [...this.#waiting, value] : this.#waiting);
    this.#takeFocus();
  }

  /** Empty the form, or bring back the draft that was set aside last. */
  #clear() {
    const hasFocus = this.element.contains(document.activeElement);
    this.#replace(this.#waiting.at(-1) ?? {}, this.#waiting.slice(0, -1));
    if (hasFocus) this.#takeFocus();
  }

  #takeFocus() {
    this.element.scrollIntoView({ block: "nearest" });
    this.editor.focus();
  }

  #replace(draft, waiting) {
    this.#setAside.set(waiting.length ? { drafts: waiting } : {});
    this.#draft.set(draft);
    this.show();
  }
}
