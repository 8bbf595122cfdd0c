// What the screens of one user in one namespace share.

import { el } from "./dom.js";
import { Drafts } from "./drafts.js";
import { PrivateTags } from "./private-tags.js";
import { Toast } from "./widgets/toast.js";
import { Writes } from "./writes.js";

const FULL = "The browser has no room for what you have typed, so a reload would lose it.";

export class Session {
  toast = new Toast();
  writes = new Writes(this.toast);
  /** Whether a new post or like is private, unless the person says otherwise. */
  isPrivateByDefault = true;

  /** `user` is null for the session that loads files, which may hold anybody's posts. */
  constructor(api, user) {
    this.api = api;
    this.user = user;
    this.drafts = new Drafts(api.location, user, () => this.toast.show(el("p.note", FULL)));
    this.privateTags = new PrivateTags(api, user);
  }

  /** Call `find`, `replace` or `retag`, and return the post that the store then has, or null. */
  async post(route, values, signal) {
    const answer = await this.api.page(route, { user: this.user, ...values }, signal);
    this.privateTags.replace(answer.private_tags);
    return answer.post;
  }
}
