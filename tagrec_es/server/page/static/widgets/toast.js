// A message that floats at the foot of the window, so that it is seen wherever the page has been scrolled to.

import { button, el, fill } from "../dom.js";

export class Toast {
  element = el("div.toast", { role: "status" });

  /** Show a message, and any buttons that go with it, until it is closed or replaced. */
  show(message, ...buttons) {
    const close = button("quiet.small", "×", () => this.hide(), { "aria-label": "Close the message" });
    fill(this.element, message, buttons, close);
  }

  hide() {
    fill(this.element);
  }
}
