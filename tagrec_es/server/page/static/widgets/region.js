// A part of the page that shows the newest answer from the service, or why there is none.

import { button, el, fill, keepingFocus } from "../dom.js";
import { sentence } from "../words.js";
import { Latest } from "./latest.js";

export class Region {
  element = el("div.region");
  #latest = new Latest();

  get isBusy() {
    return this.element.ariaBusy === "true";
  }

  /** Make a request, and show what `render` makes of the answer. What is shown now stays until then. */
  load(request, render, pause = 0) {
    this.element.ariaBusy = "true";
    const onError = (error) => this.show(problem(error, () => this.load(request, render)));
    // Rendering may move the focused control into the new content.
    const onAnswer = (answer) => keepingFocus(this.element, () => this.show(render(answer)));
    return this.#latest.run(request, onAnswer, onError, pause);
  }

  /** Show something now, and drop any answer that is on its way. */
  show(...content) {
    this.#latest.cancel();
    this.element.ariaBusy = "false";
    fill(this.element, content);
  }
}

export function problem(error, retry) {
  const message = el("span", sentence(error.message));
  return el("div.problem", { role: "alert" }, message, retry && button("plain.small", "Try again", retry));
}

export const empty = (...text) => el("p.empty", text);

/** Make a list with the `parts` of each value in a row, or else say that there is `nothing`. */
export function rows(values, parts, nothing) {
  const row = (value) => el("li.row", parts(value));
  return values.length ? el("ul.rows", values.map(row)) : empty(nothing);
}
