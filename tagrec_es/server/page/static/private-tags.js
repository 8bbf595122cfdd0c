// The tags that a user has used only in private. The screens mark them, so that none is published.

import { el } from "./dom.js";
import { tagKey, variantKey } from "./words.js";

export class PrivateTags {
  #keys = new Set();
  #variantKeys = new Set();
  #api;
  #user;

  constructor(api, user) {
    this.#api = api;
    this.#user = user;
  }

  async load() {
    this.replace(await this.#api.page("private_tags", { user: this.#user }));
  }

  replace(tags) {
    this.#keys = new Set(tags.map(tagKey));
    this.#variantKeys = new Set(tags.map(variantKey));
  }

  /** Return whether the user has used this very tag only in private. */
  has(tag) {
    return this.#keys.has(tagKey(tag));
  }

  /** Return whether a tag would be private on a new post, because it or one of its variants is so today. */
  wouldHide(tag) {
    return this.#variantKeys.has(variantKey(tag));
  }
}

export const privateMark = () => el("span.private", { title: "Only this user sees the tag." }, "private");
