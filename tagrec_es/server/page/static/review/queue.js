// The state of a review: which posts are waiting, which were tagged or skipped, and what can be undone.

import { recall, remember } from "../shell/memory.js";

export class ReviewQueue {
  #key;
  #waiting = [];
  #skipped = [];
  /** The items of the posts that have been accepted in this tab. */
  #accepted = new Set();
  /** The items that the store is known to have tags for. */
  #confirmed = new Set();
  /** The decisions that can be undone, oldest first. Each has the `post` that it is about. */
  #decisions = [];

  constructor(namespace, user) {
    this.#key = ["review", namespace, user];
  }

  /** Take in the user's untagged posts, and go on from where this tab was. */
  load(posts) {
    const saved = recall(...this.#key);
    const skipped = new Set(saved?.skipped);
    this.#waiting = posts.filter(({ item }) => !skipped.has(item));
    this.#skipped = posts.filter(({ item }) => skipped.has(item));
    this.#accepted = new Set(saved?.accepted);
    for (const { item } of posts) this.#accepted.delete(item);
    this.#confirmed = new Set(this.#accepted);
  }

  get current() {
    return this.#waiting[0];
  }

  get canUndo() {
    return this.#decisions.length > 0;
  }

  get counts() {
    const tagged = [...this.#accepted].filter((item) => this.#confirmed.has(item)).length;
    const unconfirmed = this.#accepted.size - tagged;
    return { tagged, unconfirmed, skipped: this.#skipped.length, waiting: this.#waiting.length };
  }

  /** Go on from a post whose tags are about to be stored, and return the decision. */
  accept(post) {
    return this.#decide({ post }, () => this.#accepted.add(post.item));
  }

  /** Count an accepted post as tagged. It may have been put back, if its write has landed late. */
  confirm({ post, isUndone }) {
    this.#confirmed.add(post.item);
    if (!isUndone && !this.#accepted.has(post.item)) this.accept(post);
  }

  unconfirm(post) {
    this.#confirmed.delete(post.item);
  }

  skip(post) {
    return this.#decide({ post, isSkip: true }, () => this.#skipped.push(post));
  }

  /** Make the post of the last decision the current one, and return that decision. */
  undo() {
    const decision = Object.assign(this.#decisions.pop(), { isUndone: true });
    this.#move(decision.post, () => this.#waiting.unshift(decision.post));
    return decision;
  }

  /** Take back a decision that could not be stored. Its post comes next, as the current one may be in use. */
  putBack(post) {
    this.drop(post);
    this.#waiting.splice(1, 0, post);
  }

  /** Take a post and its decision out of the review. */
  drop(post) {
    this.#decisions = this.#decisions.filter((decision) => decision.post.item !== post.item);
    this.#move(post, () => {});
  }

  /** Queue the skipped posts again. */
  revisit() {
    this.#waiting.push(...this.#skipped.splice(0));
    this.#decisions = this.#decisions.filter(({ isSkip }) => !isSkip);
    this.#save();
  }

  #decide(decision, insert) {
    this.drop(decision.post);
    this.#move(decision.post, insert);
    this.#decisions.push(decision);
    return decision;
  }

  /** Take a post out of whichever list has it, and let `insert` put it in another. */
  #move({ item }, insert) {
    this.#waiting = this.#waiting.filter((post) => post.item !== item);
    this.#skipped = this.#skipped.filter((post) => post.item !== item);
    this.#accepted.delete(item);
    insert();
    this.#save();
  }

  #save() {
    remember({ accepted: [...this.#accepted], skipped: this.#skipped.map(({ item }) => item) }, ...this.#key);
  }
}
