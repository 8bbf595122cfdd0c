// A message that floats at the foot of the window, so that it is seen wherever the page has been scrolled to.
// It stands at the left, and so does its Undo, because a form's own buttons are at the right.

import { button, el, fill } from "../dom.js";

export class Toast {
  element = el("div.toast", { role: "status" });

  #current = [];
  /** The reports of failed writes that later messages must not replace, by their subjects. */
  #pinned = new Map();

  /** Show a message, and any button that goes with it, until it is closed or replaced. */
  show(message, action) {
    this.#current = message ? [message, closeButton(() => this.hide()), action] : [];
    this.#draw();
  }

  hide() {
    this.show(null);
  }

  hideUnlessProblem() {
    if (!this.#current[0]?.matches(".problem")) this.hide();
  }

  /** Keep a message in sight until it is closed, or until its subject is unpinned. */
  pin(subject, message) {
    const [, , action] = this.#current[0] === message ? this.#current.splice(0) : [];
    this.#pinned.set(subject, [message, closeButton(() => this.unpin(subject)), action]);
    this.#draw();
  }

  unpin(subject) {
    if (this.#pinned.delete(subject)) this.#draw();
  }

  #draw() {
    fill(this.element, [...this.#pinned.values()], this.#current);
  }
}

const closeButton = (close) => button("quiet.small", "×", close, { "aria-label": "Close the message" });
