// The state of a review: which posts are waiting, which were tagged or skipped, and what can be undone.

import { forget, recall, remember } from "../memory.js";

/** Forget the progress of every review in the sample. */
export const forgetSampleReviews = () => forget("review", true);

export class ReviewQueue {
  #key;
  #waiting = [];
  #skipped = [];
  /** The items of the posts that have been tagged in this tab. */
  #tagged = new Set();
  /** The decisions that can be undone, oldest first. Each is an object with the `post` that it is about. */
  #decisions = [];

  constructor(isSample, user) {
    this.#key = ["review", isSample, user];
  }

  /** Take in the user's untagged posts, and go on from where this tab was. */
  load(posts) {
    const saved = recall(...this.#key);
    const skipped = new Set(saved?.skipped);
    this.#waiting = posts.filter(({ item }) => !skipped.has(item));
    this.#skipped = posts.filter(({ item }) => skipped.has(item));
    this.#tagged = new Set(saved?.tagged);
    for (const { item } of posts) this.#tagged.delete(item);
  }

  get current() {
    return this.#waiting[0];
  }

  get canUndo() {
    return this.#decisions.length > 0;
  }

  get counts() {
    return { tagged: this.#tagged.size, skipped: this.#skipped.length, waiting: this.#waiting.length };
  }

  /** Count a post as tagged, and return the decision. */
  accept(post) {
    return this.#decide(post, () => this.#tagged.add(post.item));
  }

  skip(post) {
    return this.#decide(post, () => this.#skipped.push(post));
  }

  /** Make the post of the last decision the current one, and return that decision. */
  undo() {
    const decision = this.#decisions.pop();
    this.#move(decision.post, () => this.#waiting.unshift(decision.post));
    return decision;
  }

  /** Return whether a decision still holds, because it has not been undone. */
  holds(decision) {
    return this.#decisions.includes(decision);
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
    this.#decisions = this.#decisions.filter(({ post }) => this.#tagged.has(post.item));
    this.#save();
  }

  #decide(post, insert) {
    this.drop(post);
    this.#move(post, insert);
    this.#decisions.push({ post });
    return this.#decisions.at(-1);
  }

  /** Take a post out of whichever list has it, and let `insert` put it in another. */
  #move({ item }, insert) {
    this.#waiting = this.#waiting.filter((post) => post.item !== item);
    this.#skipped = this.#skipped.filter((post) => post.item !== item);
    this.#tagged.delete(item);
    insert();
    this.#save();
  }

  #save() {
    remember({ tagged: [...this.#tagged], skipped: this.#skipped.map(({ item }) => item) }, ...this.#key);
  }
}
