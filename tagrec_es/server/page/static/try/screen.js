// The Try screen: what a site's visitor would get while saving a link and browsing.

import { card, el } from "../dom.js";
import { action, nameOf, reasons, relatedItems, rowParts } from "../widgets/post.js";
import { empty, Region, rows } from "../widgets/region.js";
import { quoted, short } from "../words.js";
import { Feed } from "./feed.js";
import { SaveForm } from "./form.js";
import { likeButton } from "./reactions.js";

const MOST_PEOPLE = 3;

export class TryScreen {
  #session;
  #form;
  #feed;
  #recent = new Region();
  #people = new Region();
  #related = new Region();
  #relatedCard = card("Related items", null, this.#related.element);
  /** The post or item whose related items were asked for. Without one, they are those of the newest post. */
  #subject;

  constructor(session) {
    this.#session = session;
    const onchanged = (post) => {
      this.#subject = post;
      this.#load();
    };
    this.#form = new SaveForm(session, {
      onchanged,
      onfound: (post) => this.#relate((this.#subject = post)),
    });
    this.#feed = new Feed(session, (item) => this.#buttons(item), onchanged);
    const recent = card("Saved lately", null, this.#recent.element);
    const people = card("People to follow", null, this.#people.element);
    this.element = el(
      "div.columns",
      el("div.stack", this.#form.element, this.#relatedCard),
      el("div.stack", this.#feed.element, people, recent),
    );
  }

  show() {
    this.#subject = undefined;
    this.#form.show();
    this.#load();
  }

  #load() {
    const { api, user, privateTags } = this.#session;
    this.#feed.load();
    this.#recent.load(
      () => Promise.all([api.page("recent", { user }), privateTags.load()]),
      ([{ posts, mostly_public: isMostlyPublic }]) => {
        this.#session.isPrivateByDefault = !isMostlyPublic;
        this.#form.editor.showPrivacy();
        this.#relate(this.#subject ?? posts[0]);
        return this.#rows(posts, "This user has saved nothing yet.");
      },
    );
    const person = (found) => [el("bdi.title", short(found.user)), reasons(found)];
    this.#people.load(
      () => api.call("similar_users", { user, limit: MOST_PEOPLE }),
      (people) => rows(people, person, "Nobody’s public posts are like this user’s yet."),
    );
  }

  #rows(posts, nothing) {
    return rows(posts, (post) => rowParts(post, this.#buttons(post)), nothing);
  }

  #buttons(post) {
    const isOwn = post.user !== undefined;
    const relate = () => {
      this.#relate((this.#subject = post));
      this.#relatedCard.querySelector("h2").focus();
    };
    return [
      action(isOwn ? "Edit" : "Save", post, () => this.#form.open(post)),
      action("Related", post, relate),
      !isOwn && likeButton(this.#session, post),
    ];
  }

  #relate(post) {
    if (!post) return this.#related.show(empty("Save a link to see what goes with it."));
    this.#related.load(
      () => relatedItems(this.#session, { item: post.item }),
      (items) => [
        el("p.hint", "For ", quoted(nameOf(post))),
        this.#rows(items, "No other item shares its words, tags or savers."),
      ],
    );
  }
}
