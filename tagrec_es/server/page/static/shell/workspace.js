// The screens of one user in one namespace. Each keeps its state while another is shown.

import { el } from "../dom.js";
import { PostsScreen } from "../posts/screen.js";
import { ReviewScreen } from "../review/screen.js";
import { TagsScreen } from "../tags/screen.js";
import { TryScreen } from "../try/screen.js";
import { remember } from "./memory.js";

const SCREENS = { Try: TryScreen, Review: ReviewScreen, Posts: PostsScreen, Tags: TagsScreen };

export class Workspace {
  #screens;
  #main = el("main");
  /** Tells the screen that is shown when it is left. */
  #leaving = new AbortController();

  constructor(session) {
    this.session = session;
    this.#screens = Object.entries(SCREENS).map(([name, Screen]) => ({
      name,
      link: el("a", { href: `#${name.toLowerCase()}` }, name),
      screen: new Screen(session),
    }));
    const links = this.#screens.map(({ link }) => link);
    this.navigation = el("nav", { "aria-label": "Screens" }, links);
    this.element = el("div", this.#main, session.toast.element);
  }

  /** Show the screen that the address names. */
  route() {
    const current = this.#screens.find(({ link }) => link.hash === location.hash) ?? this.#screens[0];
    remember(location.hash, "screen");
    for (const { link } of this.#screens) link.ariaCurrent = link === current.link ? "page" : null;
    const { isSample } = this.session.api;
    document.title = [current.name, isSample && "Sample", "tagrec"].filter(Boolean).join(" · ");
    this.#main.replaceChildren(el("h1.unseen", current.name), current.screen.element);
    this.close();
    this.#leaving = new AbortController();
    current.screen.show(this.#leaving.signal);
  }

  close() {
    this.#leaving.abort();
  }
}
