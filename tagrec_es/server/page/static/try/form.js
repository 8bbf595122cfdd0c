// The form that saves a link.
//
// The form never replaces a stored post. If the user has the link already, saving changes the tags alone, on
// condition that they are still the ones that the form showed. Nor does it discard typing: a draft that has
// to make way for another link is set aside, and comes back afterwards.

import { button, card, el, fill } from "../dom.js";
import { nameOf, privateTagsNote } from "../widgets/post.js";
import { problem } from "../widgets/region.js";
import { Toast } from "../widgets/toast.js";
import { quoted } from "../words.js";
import { PostFields } from "./fields.js";

export class SaveForm {
  #api;
  #user;
  #events;
  #fields;
  #controls;
  #save = el("button.primary", "Save");
  #toast = new Toast();
  #setAsideNote = el("div", { role: "status" });
  /** The drafts that have been set aside, oldest first. */
  #setAside = [];
  #hasUnsavedEdits = false;

  /** `onchanged` follows each write, with the saved post if any. `onfound` gets each link that is shown. */
  constructor(api, user, privateTags, events) {
    this.#api = api;
    this.#user = user;
    this.#events = events;
    this.#fields = new PostFields(api, user, privateTags, {
      onedit: () => {
        this.#hasUnsavedEdits = true;
        this.#toast.hide();
      },
      onstored: (post) => {
        this.#save.textContent = post ? "Update tags" : "Save";
        if (post) events.onfound(post);
      },
    });
    const clear = button("quiet", "Clear", () => this.#clear());
    const actions = el("div.actions", this.#fields.privacyBox, clear, this.#save);
    this.#controls = el("fieldset.stack", this.#setAsideNote, this.#fields.element, actions);
    const onsubmit = (event) => {
      event.preventDefault();
      this.#submit();
    };
    const form = el("form", { onsubmit, autocomplete: "off" }, this.#controls);
    this.element = card("Save a link", null, form, this.#toast.element);
  }

  setPrivateByDefault(isPrivate) {
    this.#fields.setPrivateByDefault(isPrivate);
  }

  closeMessage() {
    this.#toast.hide();
  }

  /** Fill the form from a row of one of the lists. */
  open({ item, url, title, user }) {
    // The title of the user's own post may be private, so it is not copied to a new post.
    this.#makeWayFor({ item, url, title: user === undefined ? title : "" });
    this.#events.onfound({ item, url, title });
  }

  #makeWayFor(draft, hasUnsavedEdits = false) {
    if (this.#hasUnsavedEdits) this.#setAside.push(this.#fields.readDraft());
    this.#show(draft, hasUnsavedEdits);
  }

  /** Empty the form, or bring back the draft that was set aside last. */
  #clear() {
    const draft = this.#setAside.pop();
    this.#show(draft ?? {}, Boolean(draft));
  }

  #show(draft, hasUnsavedEdits) {
    this.#fields.write(draft);
    this.#hasUnsavedEdits = hasUnsavedEdits;
    const note = "What you had typed is set aside. It comes back when you save or clear this link.";
    fill(this.#setAsideNote, this.#setAside.length > 0 && el("p.note", note));
    this.#fields.focus();
  }

  async #submit() {
    if (this.#fields.completing) await this.#whileDisabled(() => this.#fields.completing);
    const draft = this.#fields.read();
    const { stored, suggested } = this.#fields;
    const user = this.#user;
    const answer = await this.#whileDisabled(() =>
      stored
        ? this.#api.page("retag", { user, item: stored.item, tags: draft.tags, expected: stored.tags })
        : this.#api.page("create", { user, ...draft }),
    );
    if (!answer) return;
    const { written, post } = answer;
    if (!written || !post) return this.#showConflict(stored, post);
    this.#api.feedback([...suggested], draft.tags);
    this.#clear();
    const where = post.private ? " in private." : " in public.";
    this.#toast.show(
      el("p.success", "Saved ", quoted(nameOf(post)), where, privateTagsNote(post)),
      !stored && button("plain.small", "Undo", () => this.#undo(draft), { "aria-label": "Undo saving" }),
    );
    this.#events.onchanged(post);
  }

  /** Remove a post that was just created, and put it back in the form. */
  async #undo(draft) {
    const remove = () => this.#api.call("remove", { user: this.#user, item: draft.item });
    const removed = await this.#whileDisabled(remove, () => this.#undo(draft));
    if (removed === undefined) return;
    this.#makeWayFor(draft, true);
    this.#toast.show(el("p", "Removed ", quoted(nameOf(draft)), ". It is back in the form."));
    this.#events.onchanged();
  }

  /** Show the post that the store has, which is not the one that the form expected. */
  #showConflict(expected, post) {
    const why = expected
      ? `this post has been ${post ? "edited" : "removed"} meanwhile.`
      : "this link is saved already. Check the tags, and then choose Update tags.";
    this.#fields.showStored(post);
    this.#toast.show(el("p.note", "Nothing was changed, because ", why));
  }

  /** Return the answer to a request, or else report its failure and return undefined. */
  async #whileDisabled(request, retry) {
    this.#toast.hide();
    this.#controls.disabled = true;
    try {
      return await request();
    } catch (error) {
      this.#toast.show(problem(error, retry));
    } finally {
      this.#controls.disabled = false;
      this.#save.focus();
    }
  }
}
