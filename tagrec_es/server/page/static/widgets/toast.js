// A message that floats at the foot of the window, so that it is seen wherever the page has been scrolled to.
// It stands at the left, and so does its Undo, because a form's own buttons are at the right.

import { button, el, fill } from "../dom.js";

export class Toast {
  element = el("div.toast", { role: "status" });

  /** Show a message, and any button that goes with it, until it is closed or replaced. */
  show(message, action) {
    const close = button("quiet.small", "×", () => this.hide(), { "aria-label": "Close the message" });
    fill(this.element, message && [message, close, action]);
  }

  hide() {
    this.show(null);
  }
}
