// The form in which a post is written or edited.
//
// Its draft holds only what the person has changed: `item`, `url`, `title`, `text`, the added `tags`, the
// `removed` ones, the tag that is still `typing`, and `private`. The form shows that on top of the user's
// stored post of the link, if there is one. Such a post becomes public only by `publishes`, which is set when
// the person unticks its box while it is on screen.

import { button, choice, el, field, fill, onEnter, whileBusy } from "../dom.js";
import { offerTyping } from "../hands.js";
import { Latest, TYPING_PAUSE } from "../widgets/latest.js";
import { details, nameOf, privateTagsNote, reasons, relatedItems, title } from "../widgets/post.js";
import { TagInput } from "../widgets/tag-input.js";
import { quoted } from "../words.js";
import { replacePost } from "./replace.js";
import { Suggestions } from "./suggestions.js";

const BARE_LINK = /^([\w-]+\.)+[a-z]{2,}(:\d+)?([/?#]|$)/i;

/** Return whether a draft holds anything that the person has written. */
export const hasWriting = (draft) =>
  [draft.title, draft.text].some((text) => text !== undefined) ||
  Boolean(draft.tags?.length || draft.removed?.length || draft.typing);

export class PostEditor {
  #session;
  #draft;
  #events;
  /** The user's stored post of the link, or null if none is known. */
  #stored = null;
  #lookup = new Latest();
  #repostLookup = new Latest();
  #link = el("input", {
    required: true,
    inputmode: "url",
    enterkeyhint: "next",
    autocapitalize: "none",
    spellcheck: "false",
    placeholder: "https://",
    oninput: (event) => this.#linkEdited(event),
    // A look-up reads all of the user's posts, so it is not made while the link is being typed.
    onblur: () => this.#stored ?? this.lookUp(),
  });
  #texts = {
    title: el("input", { dir: "auto", enterkeyhint: "next" }),
    text: el("textarea", { rows: 2, dir: "auto" }),
  };
  #replaced = { title: el("div"), text: el("div") };
  #private = el("input", { type: "checkbox", onchange: () => this.#privacyEdited() });
  #storedNote = el("div", { role: "status" });
  #reposts = el("div", { role: "status" });
  #save = el("button.primary", "Save");
  #tags;
  #suggestions;

  /**
   * `cancel` labels the button that calls `onclose`, which also follows a save. `onchanged` follows each
   * write, and `onundone` is given the draft of a save that was taken back. `onfound` is given the stored
   * post.
   */
  constructor(session, draft, { cancel, isLinkFixed = false, ...events }) {
    this.#session = session;
    this.#draft = draft;
    this.#events = events;
    const isPrivate = (tag) => this.#isPrivate(tag);
    this.#tags = new TagInput({
      label: "Tags",
      isPrivate,
      complete: (prefix) => session.api.call("suggest_tags", { ...this.#query(), prefix, limit: 6 }),
      onchange: () => this.#tagsEdited(),
      ontyping: () => this.#edit({ typing: this.#tags.typing || undefined }),
    });
    this.#suggestions = new Suggestions(session.api, this.#tags, isPrivate);
    for (const [name, input] of Object.entries(this.#texts))
      input.addEventListener("input", () => this.#textEdited(name));
    onEnter(this.#link, () => (this.#stored ? this.#tags.input : this.#texts.title).focus());
    onEnter(this.#texts.title, () => this.#texts.text.focus());
    this.#link.readOnly = isLinkFixed;
    const onsubmit = (event) => {
      event.preventDefault();
      whileBusy(this.element, () => this.#submit())();
    };
    this.element = el("form.stack", { onsubmit, autocomplete: "off" }, [
      field("Link", this.#link),
      this.#storedNote,
      el("div", field("Title", this.#texts.title), this.#replaced.title),
      el("div", field("Notes", this.#texts.text), this.#replaced.text),
      this.#tags.element,
      this.#suggestions.element,
      this.#reposts,
      el(
        "div.actions",
        choice(this.#private, "Private"),
        button("quiet", cancel, events.onclose),
        this.#save,
      ),
    ]);
  }

  /**
   * Show the draft, after something other than this form has set it. `stored` serves until it is looked up.
   */
  open(stored = null) {
    const { item = "", url, typing = "" } = this.#draft.value;
    this.#link.value = url || item;
    this.#link.setCustomValidity("");
    this.#tags.reset(typing);
    this.#showStored(stored);
    this.lookUp();
  }

  /** Move the focus to the link if there is none yet, and otherwise to the tags. */
  focus() {
    if (!offerTyping(this.#link.value ? this.#tags.input : this.#link))
      this.#save.focus({ preventScroll: true });
  }

  /** Find out whether the user has saved the link. A failure is ignored, because saving reports it. */
  lookUp() {
    const { item } = this.#draft.value;
    if (!item) return;
    const onAnswer = (post) => (post || this.#stored) && this.#showStored(post);
    return this.#lookup.run(() => this.#session.post("find", { item }), onAnswer);
  }

  /** Show what may have changed in the store: the default of the box, and which tags are private. */
  showPrivacy() {
    this.#private.checked = this.#post().private;
    this.#tags.tags = this.#post().tags;
  }

  /** Return the post that saving would store. */
  #post() {
    const { item, url, offered, title, text, tags = [], removed = [], ...draft } = this.#draft.value;
    const fresh = { item, url, title: offered ?? "", text: "", tags: [] };
    const base = this.#stored ?? { ...fresh, private: this.#session.isPrivateByDefault };
    return {
      ...base,
      user: this.#session.user,
      title: title ?? base.title,
      text: text ?? base.text,
      tags: [...base.tags.filter((tag) => !removed.includes(tag)), ...tags],
      private: this.#stored?.private ? !draft.publishes : (draft.private ?? base.private),
      private_tags: [], // The service decides these.
    };
  }

  #query() {
    const { user, item, url, title, text, tags } = this.#post();
    return { user, item: item || undefined, url, title, text, tags };
  }

  #isPrivate(tag) {
    const stored = this.#stored;
    if (stored?.private_tags.includes(tag)) return true;
    const isShown = stored && !stored.private && stored.tags.includes(tag);
    return !isShown && this.#session.privateTags.wouldHide(tag);
  }

  #edit(fields) {
    this.#draft.update(fields);
    this.#keepPrivate();
    if (this.element.ariaBusy !== "true") this.#session.toast.hideUnlessProblem();
  }

  /** Words that began as a private post's stay private, even if the link changes or the post is deleted. */
  #keepPrivate() {
    const draft = this.#draft.value;
    if (this.#stored?.private && hasWriting(draft) && !draft.publishes && !draft.private)
      this.#draft.update({ private: true });
  }

  #linkEdited({ inputType }) {
    const link = this.#link.value.trim();
    this.#link.setCustomValidity(this.#link.value && !link ? "Type or paste a link." : "");
    const item = BARE_LINK.test(link) ? `https://${link}` : link || undefined;
    this.#edit({ item, url: undefined, publishes: undefined, removed: undefined, isOpened: undefined });
    this.#showStored(null, 2 * TYPING_PAUSE);
    if (inputType === "insertFromPaste" || inputType === "insertFromDrop") this.lookUp();
  }

  #textEdited(name) {
    const { value } = this.#texts[name];
    const isUntouched = !value && !this.#stored && !(name === "title" && this.#draft.value.offered);
    this.#edit({ [name]: isUntouched ? undefined : value });
    this.#showReplaced(name);
    this.#advise(TYPING_PAUSE);
  }

  #tagsEdited() {
    const [before, after] = [this.#stored?.tags ?? [], this.#tags.tags];
    const without = (tags, others) => tags.filter((tag) => !others.includes(tag));
    const changes = { tags: without(after, before), removed: without(before, after) };
    this.#edit({ ...changes, typing: this.#tags.typing || undefined });
    this.#suggestions.load(this.#query());
  }

  #privacyEdited() {
    const { checked } = this.#private;
    this.#edit({ private: checked, publishes: (this.#stored?.private && !checked) || undefined });
  }

  #showStored(post, pause) {
    this.#lookup.cancel();
    this.#stored = post;
    this.#keepPrivate();
    for (const [name, input] of Object.entries(this.#texts)) {
      // Setting the same value would move the caret.
      if (input.value !== this.#post()[name]) input.value = this.#post()[name];
      this.#showReplaced(name);
    }
    this.showPrivacy();
    this.#save.textContent = post ? "Update" : "Save";
    const note = post && !this.#link.readOnly && "This link is saved already, so saving changes that post.";
    fill(this.#storedNote, note && el("div.preview.stack", el("p", note), details({ ...post, tags: [] })));
    this.#advise(pause);
    if (post) this.#events.onfound?.(post);
  }

  /** Show the stored title or notes below their field, if saving would take any of their words away. */
  #showReplaced(name) {
    const stored = this.#stored?.[name];
    const keep = () => {
      this.#edit({ [name]: name === "text" ? `${stored}\n\n${this.#texts.text.value}`.trim() : undefined });
      this.#showStored(this.#stored);
      this.#texts[name].focus();
    };
    const action = button("inline", name === "text" ? "Keep both" : "Keep that title", keep);
    const isLost = stored && !this.#post()[name].includes(stored);
    fill(
      this.#replaced[name],
      isLost && el("p.hint.replaced", "This replaces ", quoted(stored), ". ", action),
    );
  }

  /** Suggest tags, and warn if a new post has the title or the link of an earlier one. */
  #advise(pause) {
    const query = this.#query();
    this.#suggestions.load(query, pause);
    const draft = { title: query.title.trim(), url: query.url || query.item };
    const isWanted = !this.#stored && (draft.title || draft.url);
    // An item that was opened from a list is known to be on the site.
    const isNews = ({ item }) => !this.#draft.value.isOpened || item !== query.item;
    const show = (found) => fill(this.#reposts, repostWarning(found.filter(isNews)));
    const request = async () => (isWanted ? relatedItems(this.#session, draft) : []);
    this.#repostLookup.run(request, show, () => show([]), isWanted ? 2 * TYPING_PAUSE : 0);
  }

  async #submit() {
    const { toast, api } = this.#session;
    toast.hideUnlessProblem();
    await this.#tags.completing;
    this.#tags.commit();
    const [expected, post, draft, { shown }] = [
      this.#stored,
      this.#post(),
      this.#draft.value,
      this.#suggestions,
    ];
    const done = (saved, isAnswered) => {
      api.feedback(shown, post.tags);
      // What has been typed since stays, as an edit of the saved post.
      if (this.#draft.value === draft) this.#events.onclose();
      else this.lookUp();
      const where = saved.private ? " in private." : " in public.";
      const undo = () => this.#undo(saved, expected, draft);
      toast.show(
        el("p.success", "Saved ", quoted(nameOf(saved)), where, privateTagsNote(saved)),
        // Without the answer, a post that the store has may be older than this write.
        (isAnswered || expected) && button("plain.small", "Undo", undo, { "aria-label": "Undo saving" }),
      );
      this.#events.onchanged(saved);
    };
    const failed = (message) => {
      toast.show(message);
      this.lookUp();
    };
    if (post.item) await replacePost(this.#session, { expected, post, verb: "saved", done, failed });
  }

  #undo(saved, before, draft) {
    const { toast } = this.#session;
    const done = () => {
      this.#events.onundone(draft);
      const verb = before ? "Restored " : "Removed ";
      toast.show(el("p", verb, quoted(nameOf(before ?? saved)), ". What you typed is back in the form."));
      this.#events.onchanged();
    };
    const again = () => this.#undo(saved, before, draft);
    const failed = (message) => toast.show(message, button("plain.small", "Undo", again));
    toast.hideUnlessProblem();
    const verb = before ? "restored" : "removed";
    replacePost(this.#session, { expected: saved, post: before, isUndo: true, verb, done, failed });
  }
}

function repostWarning(items) {
  const row = (item) => el("li", title(item), details({ ...item, tags: [] }), reasons(item));
  return (
    items.length > 0 && el("div.note.reposts", el("p", "This may be a repost of:"), el("ul", items.map(row)))
  );
}
