// The state of a review: which posts are waiting, which were skipped, and what can be undone.

import { recall, remember } from "../memory.js";

export class ReviewQueue {
  #key;
  #waiting = [];
  #skipped = [];
  /** The decisions so far, oldest first. Each is an entry, with the `tags` that were stored if it was accepted. */
  #decisions = [];

  /** `key` names the place in the tab's memory where the skipped items outlast a reload. */
  constructor(...key) {
    this.#key = ["skipped", ...key];
  }

  /** Take in the user's untagged posts. An entry is a `post`, with whatever its card keeps beside it. */
  load(posts) {
    const skipped = new Set(recall(...this.#key));
    const entries = posts.map((post) => ({ post }));
    this.#waiting = entries.filter(({ post }) => !skipped.has(post.item));
    this.#skipped = entries.filter(({ post }) => skipped.has(post.item));
  }

  get current() {
    return this.#waiting[0];
  }

  get lastDecision() {
    return this.#decisions.at(-1);
  }

  get counts() {
    const tagged = this.#decisions.filter(({ tags }) => tags).length;
    return { tagged, skipped: this.#skipped.length, waiting: this.#waiting.length };
  }

  accept(entry, tags) {
    this.drop(entry);
    this.#decisions.push({ entry, tags });
  }

  skip(entry) {
    this.drop(entry);
    this.#setSkipped([...this.#skipped, entry]);
    this.#decisions.push({ entry });
  }

  /** Take a post out of the review. */
  drop({ post }) {
    const isOther = (entry) => entry.post.item !== post.item;
    this.#waiting = this.#waiting.filter(isOther);
    this.#setSkipped(this.#skipped.filter(isOther));
  }

  /** Forget the last decision. With `again`, its post becomes the current one. */
  undo({ again }) {
    const { entry } = this.#decisions.pop();
    if (!again) return;
    this.drop(entry);
    this.#waiting.unshift(entry);
  }

  /** Queue the skipped posts again, without their old proposals. */
  revisit() {
    this.#waiting.push(...this.#skipped.map(({ post }) => ({ post })));
    this.#setSkipped([]);
    this.#decisions = this.#decisions.filter(({ tags }) => tags);
  }

  #setSkipped(entries) {
    this.#skipped = entries;
    remember(
      entries.map(({ post }) => post.item),
      ...this.#key,
    );
  }
}
