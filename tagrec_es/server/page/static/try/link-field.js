// The form's Link field, which finds out whether the user has saved that link already.
//
// A look-up reads all of the user's posts. It is made when a link is pasted or the field is left, and not
// while the link is being typed.

import { el } from "../dom.js";
import { Latest } from "../widgets/latest.js";

const BARE_LINK = /^([\w-]+\.)+[a-z]{2,}(:\d+)?([/?#]|$)/i;

export class LinkField {
  input = el("input", {
    required: true,
    inputmode: "url",
    enterkeyhint: "next",
    autocapitalize: "none",
    spellcheck: "false",
    placeholder: "https://",
    oninput: (event) => this.#edited(event),
    onchange: () => this.#lookUp(),
  });
  #lookup = new Latest();
  #find;
  #onfound;
  #identity = { item: "", url: "" };

  /** `find` resolves to an item's stored post. `onfound` gets that post, or null when the link changes. */
  constructor(find, onfound) {
    this.#find = find;
    this.#onfound = onfound;
  }

  /** The `item` and `url` of the post. The item is the link itself, unless it was set to a site's own id. */
  get identity() {
    return this.#identity;
  }

  set identity({ item, url = "" }) {
    this.input.value = url || item;
    this.#change({ item, url: url === item ? "" : url });
    this.#lookUp();
  }

  /** Drop the answer to a look-up that is on its way. */
  cancel() {
    this.#lookup.cancel();
  }

  #edited({ inputType }) {
    const link = this.input.value.trim();
    this.#change({ item: BARE_LINK.test(link) ? `https://${link}` : link, url: "" });
    if (inputType === "insertFromPaste" || inputType === "insertFromDrop") this.#lookUp();
  }

  #change(identity) {
    this.#identity = identity;
    const isBlank = this.input.value && !identity.item;
    this.input.setCustomValidity(isBlank ? "Type or paste a link." : "");
    this.cancel();
    this.#onfound(null);
  }

  #lookUp() {
    const { item } = this.#identity;
    // A failure is ignored here, because saving looks the link up again and reports it.
    const ignore = () => {};
    const onAnswer = (post) => post && this.#onfound(post);
    if (item) this.#lookup.run(() => this.#find(item), onAnswer, ignore);
  }
}
