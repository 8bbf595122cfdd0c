// The form that saves a link, with suggestions that follow the typing.
//
// The form never replaces a stored post. If the user has the link already, it shows that post, and saving
// changes the tags alone, on condition that they are still the ones that it showed.

import { button, card, choice, el, field, fill } from "../dom.js";
import { Latest, TYPING_PAUSE } from "../widgets/latest.js";
import { nameOf } from "../widgets/post.js";
import { empty, problem, Region } from "../widgets/region.js";
import { suggestionParts } from "../widgets/suggestion.js";
import { TagInput } from "../widgets/tag-input.js";
import { date, quoted } from "../words.js";

const BARE_LINK = /^([\w-]+\.)+[a-z]{2,}(:\d+)?([/?#]|$)/i;

export class SaveForm {
  #api;
  #user;
  #events;
  #link = el("input", {
    required: true,
    inputmode: "url",
    autocapitalize: "none",
    spellcheck: "false",
    placeholder: "https://",
  });
  #title = el("input", { dir: "auto" });
  #text = el("textarea", { rows: 2, dir: "auto" });
  #private = el("input", { type: "checkbox", checked: true });
  #tags;
  #suggestions = new Region();
  #storedNote = el("div", { role: "status" });
  #outcome = el("div", { role: "status" });
  #save = el("button.primary", "Save");
  #controls;
  #lookup = new Latest();
  /** The tags that have been suggested for this link, for the service's count of those that people keep. */
  #shown = new Set();
  /** The item and link of a row that filled the form, until the link is edited. */
  #opened = null;
  /** The user's stored post of the link, and what the form held before it showed that post. */
  #stored = null;
  #draft = null;

  /** `onsaved` is given each saved post, and `onfound` each post or item that the form comes to show. */
  constructor(api, user, events) {
    this.#api = api;
    this.#user = user;
    this.#events = events;
    this.#tags = new TagInput({
      label: "Tags",
      placeholder: "Type a tag",
      complete: (prefix) => api.call("suggest_tags", { ...this.#query(), prefix, limit: 6 }),
      onchange: () => this.#suggest(),
    });
    this.#link.addEventListener("input", () => {
      this.#opened = null;
      this.#linkChanged(2 * TYPING_PAUSE);
    });
    for (const input of [this.#title, this.#text])
      input.addEventListener("input", () => this.#suggest(TYPING_PAUSE));
    this.#controls = el(
      "fieldset.stack",
      field("Link", this.#link),
      this.#storedNote,
      field("Title", this.#title),
      field("Notes", this.#text),
      this.#tags.element,
      el(
        "div.field",
        { role: "group", "aria-label": "Suggested tags" },
        el("span.label", "Suggested"),
        this.#suggestions.element,
      ),
      el(
        "div.actions",
        choice(this.#private, "Private"),
        button("quiet", "Clear", () => this.#clear()),
        this.#save,
      ),
    );
    const onsubmit = (event) => {
      event.preventDefault();
      this.#submit();
    };
    this.element = card(
      "Save a link",
      null,
      el("form.stack", { onsubmit, autocomplete: "off" }, this.#controls, this.#outcome),
    );
    this.#suggest();
  }

  /** Say whether a new post is private, unless the form is in use. */
  setPrivateByDefault(isPrivate) {
    this.#private.defaultChecked = isPrivate;
  }

  /** Fill the form from a row of one of the lists. */
  open({ item, url, title }) {
    this.#clear();
    this.#opened = { item, url: url === item ? "" : url };
    this.#link.value = url || item;
    this.#title.value = title;
    this.#linkChanged();
    this.#events.onfound({ item, url, title });
    this.#tags.input.focus();
  }

  #identity() {
    const link = this.#link.value.trim();
    const { item, url } = this.#stored ??
      this.#opened ?? { item: BARE_LINK.test(link) ? `https://${link}` : link, url: "" };
    return { user: this.#user, item, url };
  }

  #values() {
    return {
      title: this.#title.value,
      text: this.#text.value,
      private: this.#private.checked,
      tags: this.#tags.tags,
    };
  }

  #query() {
    const { title, text, tags } = this.#values();
    const { user, item, url } = this.#identity();
    return { user, item: item || undefined, url: url || undefined, title, text, tags };
  }

  #linkChanged(pause) {
    fill(this.#outcome);
    this.#showStored(null);
    this.#shown.clear();
    const { user, item } = this.#identity();
    const onAnswer = (post) => post && this.#showStored(post);
    // Saving looks the link up again, and reports a failure.
    if (item)
      this.#lookup.run(
        () => this.#api.page("find", { user, item }),
        onAnswer,
        () => {},
        pause,
      );
    else this.#lookup.cancel();
    this.#suggest(pause);
  }

  /** Show a stored post with the tags chosen so far added. Null goes back to what had been typed. */
  #showStored(post) {
    if (!post && !this.#stored) return;
    if (!this.#stored) this.#draft = this.#values();
    this.#stored = post;
    const values = post ? { ...post, tags: [...post.tags, ...this.#draft.tags] } : this.#draft;
    this.#title.value = values.title;
    this.#text.value = values.text;
    this.#private.checked = values.private;
    this.#tags.tags = values.tags;
    this.#title.readOnly = this.#text.readOnly = this.#private.disabled = Boolean(post);
    this.#save.textContent = post ? "Update tags" : "Save";
    const when = post?.time ? `on ${date(post.time)}` : "before";
    fill(
      this.#storedNote,
      post && el("p.note", `This link was saved ${when}. Only its tags can be changed here.`),
    );
    if (!post) return;
    this.#suggest();
    this.#events.onfound(post);
  }

  #suggest(pause) {
    const query = this.#query();
    if (!(query.item || query.title || query.text || query.tags.length)) {
      return this.#suggestions.show(empty("Suggestions appear as you type a link or a title."));
    }
    const entry = (suggestion) => {
      this.#shown.add(suggestion.tag);
      const choose = (event) => {
        // The list is about to be replaced, so a keyboard's focus moves to the field. A finger's does not.
        if (!event.detail) this.#tags.input.focus();
        this.#tags.add(suggestion.tag);
      };
      return el(
        "li",
        button(
          "suggestion",
          [el("span.plus", { "aria-hidden": "true" }, "+"), suggestionParts(suggestion)],
          choose,
        ),
      );
    };
    this.#suggestions.load(
      () => this.#api.call("suggest_tags", query),
      (found) =>
        found.length ? el("ul.suggestions", found.map(entry)) : empty("Nothing points to another tag."),
      pause,
    );
  }

  async #submit() {
    this.#tags.commit();
    this.#lookup.cancel();
    this.#controls.disabled = true;
    let saved = null;
    try {
      saved = await this.#write();
    } catch (error) {
      fill(this.#outcome, problem(error));
    }
    this.#controls.disabled = false;
    if (!saved) return this.#save.focus();
    this.#clear();
    fill(
      this.#outcome,
      el("p.success", "Saved ", quoted(nameOf(saved)), saved.private ? " in private." : " in public."),
    );
    this.#events.onsaved(saved);
  }

  /** Store the form and return the post, or else say why nothing was changed and return null. */
  async #write() {
    const { tags, ...values } = this.#values();
    const { user, item } = this.#identity();
    const stop = (post, why) => {
      this.#showStored(null);
      this.#tags.tags = tags;
      this.#showStored(post);
      fill(this.#outcome, el("p.note", why));
      return null;
    };
    let post = this.#stored;
    if (!post) {
      // The tags follow through `retag`, which keeps a tag private that the user has used only in private.
      const answer = await this.#api.page("create", { ...this.#identity(), ...values });
      post = answer.post;
      if (!answer.created)
        return stop(
          post,
          "Nothing was changed, because this link is saved already. Check the tags, and then choose Update tags.",
        );
    }
    if (await this.#api.call("retag", { user, item, tags, expected: post.tags })) {
      this.#api.feedback([...this.#shown], tags);
      return post;
    }
    const current = await this.#api.page("find", { user, item });
    return stop(
      current,
      `Nothing was changed, because this post has been ${current ? "edited" : "removed"} meanwhile.`,
    );
  }

  #clear() {
    this.#showStored(null);
    this.#link.form.reset();
    this.#tags.tags = [];
    this.#opened = null;
    this.#linkChanged();
    this.#link.focus();
  }
}
