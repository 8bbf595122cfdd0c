// The three screens of one user in one namespace. Each keeps its state while another is shown.

import { el, fill } from "../dom.js";
import { ReviewScreen } from "../review/screen.js";
import { TagsScreen } from "../tags/screen.js";
import { TryScreen } from "../try/screen.js";

const SCREENS = [
  ["Try", TryScreen],
  ["Review", ReviewScreen],
  ["Tags", TagsScreen],
];

export class Workspace {
  #screens;
  #isSample;
  /** Tells the screen that is shown when it is left. */
  #leaving = new AbortController();

  constructor(api, user) {
    this.#isSample = api.isSample;
    this.#screens = SCREENS.map(([name, Screen]) => ({
      name,
      link: el("a", { href: `#${name.toLowerCase()}` }, name),
      screen: new Screen(api, user),
    }));
    this.navigation = el(
      "nav",
      { "aria-label": "Screens" },
      this.#screens.map(({ link }) => link),
    );
    this.element = el("main");
  }

  /** Show the screen that the address names. */
  route() {
    const current = this.#screens.find(({ link }) => link.hash === location.hash) ?? this.#screens[0];
    for (const { link } of this.#screens) link.ariaCurrent = link === current.link ? "page" : null;
    document.title = [current.name, this.#isSample && "Sample", "tagrec"].filter(Boolean).join(" · ");
    fill(this.element, el("h1.unseen", current.name), current.screen.element);
    this.close();
    this.#leaving = new AbortController();
    current.screen.show(this.#leaving.signal);
  }

  close() {
    this.#leaving.abort();
  }
}
