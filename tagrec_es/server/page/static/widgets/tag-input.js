// A field that holds a list of tags, and completes the one being typed. It follows ARIA's combobox pattern.

import { button, el, fill, newId } from "../dom.js";
import { offerTyping } from "../hands.js";
import { privateMark } from "../private-tags.js";
import { short, tagKey } from "../words.js";
import { Latest, TYPING_PAUSE } from "./latest.js";

const COMMA = /[,、，]/;
const KEYS = "Tab takes the first completion. Enter ends a tag as typed.";

export class TagInput {
  /** One `{ tag }` for each chip. A chip that waits for its completion also has the promise `arriving`. */
  #entries = [];
  #options = [];
  /** The typed text that the options complete. It differs from the field's while an answer is on its way. */
  #completed = "";
  #active = -1;
  #latest = new Latest();
  #chips = el("ul.chips", { "aria-label": "Chosen tags" });
  #list = el("ul.options", { id: newId(), role: "listbox", "aria-label": "Completions", hidden: true });
  #complete;
  #isPrivate;
  #onchange;
  #ontyping;

  /**
   * `complete` takes a prefix and resolves to suggestions. `isPrivate` says which tags to mark as private.
   * `onchange` is told when the person changes the tags, and `ontyping` when they change the text.
   */
  constructor({ label, complete, isPrivate, onchange, ontyping }) {
    this.#complete = complete;
    this.#isPrivate = isPrivate;
    this.#onchange = onchange;
    this.#ontyping = ontyping;
    const hint = el("p.hint.keys", { id: newId() }, KEYS);
    const typed = ({ isComposing }) => {
      this.#typed(isComposing);
      this.#ontyping();
    };
    this.input = el("input", {
      id: newId(),
      placeholder: "Type a tag",
      maxlength: 2000,
      role: "combobox",
      "aria-autocomplete": "list",
      "aria-expanded": "false",
      "aria-controls": this.#list.id,
      "aria-describedby": hint.id,
      autocomplete: "off",
      autocapitalize: "none",
      spellcheck: "false",
      enterkeyhint: "enter",
      dir: "auto",
      oninput: typed,
      oncompositionend: typed,
      onkeydown: (event) => this.#pressed(event),
      onblur: () => this.#offer([]),
    });
    // The focus stays in the input while an option is clicked.
    this.#list.addEventListener("mousedown", (event) => event.preventDefault());
    const box = el("div.tag-box", this.#chips, this.input, this.#list);
    const head = el("div.field-head", el("label", { for: this.input.id }, label), hint);
    this.element = el("div.field", head, box);
  }

  get tags() {
    return this.#entries.filter(({ arriving }) => !arriving).map(({ tag }) => tag);
  }

  /** Replace the chips. What is being typed stays, and so do the chips that wait for their completion. */
  set tags(tags) {
    const kept = this.#entries.filter(({ tag, arriving }) => arriving || tags.includes(tag));
    this.#show([...tags.filter((tag) => !this.tags.includes(tag)).map((tag) => ({ tag })), ...kept]);
  }

  /** What has been typed and is no tag yet. */
  get typing() {
    const waiting = this.#entries.filter(({ arriving }) => arriving).map(({ tag }) => `${tag}, `);
    return waiting.join("") + this.input.value;
  }

  /** Remove every chip, and put some text in the field. */
  reset(typing) {
    this.#clearText();
    this.#show([]);
    this.input.value = typing;
  }

  /** Add some tags. What is being typed stays. */
  add(...tags) {
    this.#change([...this.#entries, ...tags.map((tag) => ({ tag }))]);
  }

  /** Make tags of what has been typed, and return all the tags. */
  commit() {
    const typed = this.input.value.split(COMMA).map((tag) => tag.trim());
    if (this.input.value) this.#finishAs(...typed.filter(Boolean));
    return this.tags;
  }

  /** A promise that resolves when the completions that Tab has asked for are among the tags, or else null. */
  get completing() {
    const promises = this.#entries.flatMap(({ arriving }) => arriving ?? []);
    return promises.length ? Promise.all(promises) : null;
  }

  /** Add some tags in place of what has been typed. */
  #finishAs(...tags) {
    this.#clearText();
    this.add(...tags);
  }

  #clearText() {
    this.input.value = "";
    this.#offer([]);
  }

  /** Show some chips. Of the tags that differ only in case, the first is kept. */
  #show(entries) {
    const keys = entries.map(({ tag, arriving }) => arriving ?? tagKey(tag));
    this.#entries = entries.filter((_, index) => keys.indexOf(keys[index]) === index);
    fill(
      this.#chips,
      this.#entries.map((entry) => this.#chip(entry)),
    );
  }

  #change(entries) {
    this.#show(entries);
    this.#onchange();
  }

  #chip(entry) {
    const { tag, arriving } = entry;
    const remove = () => {
      this.#change(this.#entries.filter((other) => other !== entry));
      offerTyping(this.input);
    };
    return el(
      "li.chip",
      el("bdi", arriving ? `${tag}…` : tag),
      this.#isPrivate(tag) && privateMark(),
      button("remove", "×", remove, { "aria-label": `Remove ${short(tag)}` }),
    );
  }

  #typed(isComposing = false) {
    if (!isComposing && COMMA.test(this.input.value)) return this.commit();
    const prefix = this.input.value.trim();
    if (!prefix) return this.#offer([]);
    this.#activate(-1);
    // A tag can still be typed in full if completion fails, and saving it reports the failure.
    this.#latest.run(
      () => this.#complete(prefix),
      (found) => this.#offer(found),
      () => this.#offer([]),
      TYPING_PAUSE / 2,
    );
  }

  /** Add a chip that becomes the first completion when that arrives, for a Tab that was quicker. */
  #takeFirstOptionLater() {
    const typed = this.input.value.trim();
    const entry = { tag: typed };
    const settle = ([first]) => {
      if (!this.#entries.includes(entry)) return;
      // The service leaves out the chosen tags, though the person may have begun one of them again.
      const tag = first?.tag ?? this.tags.find((chosen) => tagKey(chosen).startsWith(tagKey(typed))) ?? typed;
      this.#change(this.#entries.map((other) => (other === entry ? { tag } : other)));
    };
    entry.arriving = this.#complete(typed).then(settle, () => settle([]));
    this.#clearText();
    this.#change([...this.#entries, entry]);
  }

  #pressed(event) {
    if (event.isComposing) return;
    const { key } = event;
    const isTab = key === "Tab" && !event.shiftKey;
    const isWaiting = this.input.value.trim() && this.input.value !== this.#completed;
    const open = this.#options.length;
    if (key === "ArrowDown" && open) this.#activate((this.#active + 1) % open);
    else if (key === "ArrowDown" && this.input.value.trim()) this.#typed();
    else if (key === "ArrowUp" && open) this.#activate((this.#active <= 0 ? open : this.#active) - 1);
    else if (key === "Escape" && open) this.#offer([]);
    else if (isTab && isWaiting) this.#takeFirstOptionLater();
    else if (isTab && open) this.#finishAs(this.#options[Math.max(this.#active, 0)].tag);
    else if (key === "Enter" && this.#active >= 0) this.#finishAs(this.#options[this.#active].tag);
    else if ((isTab || key === "Enter") && this.input.value.trim()) this.commit();
    else if (key === "Backspace" && !this.input.value && !event.repeat)
      this.#change(this.#entries.slice(0, -1));
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  #offer(suggestions) {
    this.#latest.cancel();
    const highlighted = this.#options[this.#active]?.tag;
    const option = ({ tag }) =>
      el("li", { id: newId(), role: "option", onclick: () => this.#finishAs(tag) }, [
        el("bdi", tag),
        this.#isPrivate(tag) && privateMark(),
      ]);
    this.#options = suggestions;
    this.#completed = this.input.value;
    fill(this.#list, suggestions.map(option));
    this.#list.hidden = !suggestions.length;
    this.input.ariaExpanded = String(suggestions.length > 0);
    this.#activate(suggestions.findIndex(({ tag }) => tag === highlighted));
  }

  #activate(index) {
    this.#active = index;
    const options = [...this.#list.children];
    options.forEach((option, position) => (option.ariaSelected = String(position === index)));
    if (index < 0) return this.input.removeAttribute("aria-activedescendant");
    this.input.setAttribute("aria-activedescendant", options[index].id);
    options[index].scrollIntoView({ block: "nearest" });
  }
}
