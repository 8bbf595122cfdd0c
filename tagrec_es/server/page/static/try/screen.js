// The Try screen: what a site's visitor would get while saving a link and browsing.

import { button, card, el } from "../dom.js";
import { PrivateTags } from "../private-tags.js";
import { nameOf, row } from "../widgets/post.js";
import { empty, Region } from "../widgets/region.js";
import { quoted, short } from "../words.js";
import { Feed } from "./feed.js";
import { SaveForm } from "./form.js";

export class TryScreen {
  #api;
  #user;
  #privateTags;
  #form;
  #feed;
  #recent = new Region();
  #related = new Region();
  #relatedCard = card("Related items", null, this.#related.element);

  constructor(api, user) {
    this.#api = api;
    this.#user = user;
    this.#privateTags = new PrivateTags(api, user);
    this.#form = new SaveForm(api, user, this.#privateTags, {
      onchanged: (post) => this.#load(post),
      onfound: (post) => this.#relate(post),
    });
    this.#feed = new Feed(api, user, (item) => this.#buttons(item, "Save"));
    this.element = el(
      "div.columns",
      el("div.stack", this.#form.element, this.#relatedCard),
      el("div.stack", this.#feed.element, card("Saved lately", null, this.#recent.element)),
    );
  }

  show() {
    // An old offer to undo could remove a post that has since been edited on another screen.
    this.#form.closeMessage();
    this.#load();
  }

  /** Load the lists again. The related items are those of `subject`, or else of the user's newest post. */
  #load(subject) {
    this.#feed.load();
    this.#recent.load(
      () => Promise.all([this.#api.page("recent", { user: this.#user }), this.#privateTags.load()]),
      ([{ posts, mostly_public: isMostlyPublic }]) => {
        this.#form.setPrivateByDefault(!isMostlyPublic);
        this.#relate(subject ?? posts[0]);
        if (!posts.length) return empty("This user has saved nothing yet.");
        return el(
          "ul.rows",
          posts.map((post) => row(post, this.#buttons(post, "Edit tags"))),
        );
      },
    );
  }

  #buttons(post, open) {
    const relate = () => {
      this.#relate(post);
      this.#relatedCard.querySelector("h2").focus();
    };
    const action = (label, onclick) =>
      button("quiet.small", label, onclick, { "aria-label": `${label}: ${short(nameOf(post))}` });
    return [action(open, () => this.#form.open(post)), action("Related", relate)];
  }

  #relate(post) {
    if (!post) return this.#related.show(empty("Save a link to see what goes with it."));
    this.#related.load(
      () => this.#api.call("similar_items", { item: post.item, user: this.#user, limit: 4 }),
      (items) => [
        el("p.hint", "For ", quoted(nameOf(post))),
        items.length
          ? el(
              "ul.rows",
              items.map((item) => row(item, this.#buttons(item, "Save or edit"))),
            )
          : empty("No other item shares its words, tags or savers."),
      ],
    );
  }
}
