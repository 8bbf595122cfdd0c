// The Review screen: accept, edit or skip the proposal for each untagged post.
//
// Every write is a `retag` that names the tags it expects. A post that has been tagged or removed elsewhere
// is left alone, and nothing but a post's tags is ever written.

import { button, el, fill } from "../dom.js";
import { nameOf } from "../widgets/post.js";
import { problem, Region } from "../widgets/region.js";
import { count, number, quoted } from "../words.js";
import { Proposal } from "./proposal.js";
import { ReviewQueue } from "./queue.js";

export class ReviewScreen {
  #api;
  #user;
  #queue;
  #region = new Region();
  #progress = el("div.progress");
  #post = el("div");
  #outcome = el("div.outcome", { role: "status" });
  #card = el("section.card.stack", { tabindex: -1, "aria-label": "Post to review" });
  #buttons;
  /** Steps run one after another, so a quick undo waits for the write that it undoes. */
  #lastStep = Promise.resolve();

  constructor(api, user) {
    this.#api = api;
    this.#user = user;
    this.#queue = new ReviewQueue(api.isSample, user);
    const keyed = (look, label, key, onclick) =>
      button(look, [label, el("kbd", { "aria-hidden": "true" }, key)], onclick, { "aria-keyshortcuts": key });
    this.#buttons = {
      undo: keyed("quiet", "Undo", "U", () => this.#undo()),
      edit: keyed("plain", "Edit", "E", () => this.#queue.current.proposal.input.focus()),
      skip: keyed("plain", "Skip", "S", () => this.#skip()),
      // The second half of a double click would accept the next post.
      accept: keyed("primary", "Accept", "Enter", (event) => event.detail < 2 && this.#accept()),
    };
    fill(this.#card, this.#post, el("div.actions.decisions", Object.values(this.#buttons)));
    this.element = el("div.review", this.#region.element);
  }

  show() {
    // Assigning the listener drops that of any earlier user's review.
    document.onkeydown = (event) => void this.#pressed(event);
    this.#region.show();
    fill(this.#outcome);
    const render = (posts) => {
      this.#queue.load(posts);
      queueMicrotask(() => this.#render());
      return el("div.stack", this.#progress, this.#card, this.#outcome);
    };
    this.#region.load(
      () => this.#lastStep.then(() => this.#api.page("untagged", { user: this.#user })),
      render,
    );
  }

  #pressed(event) {
    if (!this.#card.isConnected || document.querySelector("dialog") || event.target.closest("select")) return;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const { undo, edit, skip, accept } = this.#buttons;
    const proposal = this.#queue.current?.proposal;
    const key = event.key.toLowerCase();
    const typing = event.target === proposal?.input;
    let action;
    if (key === "enter") action = !event.target.closest("a, button") && (() => accept.click());
    else if (key === "escape") action = () => this.#card.focus();
    else if (typing) return;
    else if (/^[1-9]$/.test(key)) action = () => proposal?.toggle(key - 1);
    else action = { s: () => skip.click(), e: () => edit.click(), u: () => undo.click() }[key];
    if (!action) return;
    event.preventDefault();
    // A key that is held down may skip many posts, but writes only once.
    if (!event.repeat || key === "s") action();
  }

  /** Say why the same post is still on screen. */
  #say(message) {
    fill(this.#outcome, message).scrollIntoView({ block: "nearest" });
  }

  #step(work) {
    this.#lastStep = this.#lastStep.then(work).catch((error) => this.#say(problem(error)));
  }

  /** Act on the post that is on screen now, unless an earlier step has moved on from it. */
  #decide(work) {
    const entry = this.#queue.current;
    this.#step(() => entry === this.#queue.current && work(entry));
  }

  #retag({ post }, tags, expected) {
    return this.#api.call("retag", { user: this.#user, item: post.item, tags, expected });
  }

  #accept() {
    const { proposal } = this.#queue.current;
    // Nobody can accept a proposal that they have not seen.
    if (!proposal.isReady()) return;
    const tags = proposal.commit();
    if (!tags.length) return this.#say(el("p.note", "Tick or type a tag, or skip this post."));
    this.#decide(async (entry) => {
      const name = quoted(nameOf(entry.post));
      if (await this.#retag(entry, tags, [])) {
        this.#api.feedback(proposal.shown, tags);
        this.#queue.accept(entry, tags);
        this.#render(
          el(
            "p.success",
            "Tagged ",
            name,
            " with ",
            tags.map((tag, index) => [index > 0 && ", ", quoted(tag)]),
            ".",
          ),
        );
      } else {
        this.#queue.drop(entry);
        this.#render(el("p.note", name, " has been tagged or removed elsewhere, so it was left alone."));
      }
    });
  }

  #skip() {
    this.#decide((entry) => {
      this.#queue.skip(entry);
      this.#render(el("p", "Skipped ", quoted(nameOf(entry.post)), "."));
    });
  }

  #undo() {
    this.#step(async () => {
      if (!this.#queue.lastDecision) return this.#say(el("p", "There is nothing to undo."));
      const { entry, tags } = this.#queue.lastDecision;
      const name = quoted(nameOf(entry.post));
      const again = !tags || (await this.#retag(entry, [], tags));
      this.#queue.undo({ again });
      if (again) this.#render(el("p", name, tags ? " is untagged again." : " is back."));
      else this.#render(el("p.note", name, " has been changed or removed since, so it was left alone."));
    });
  }

  #render(outcome) {
    const entry = this.#queue.current;
    const { tagged, skipped, waiting } = this.#queue.counts;
    const total = tagged + skipped + waiting;
    if (entry) entry.proposal ??= new Proposal(this.#api, entry.post);
    fill(this.#post, entry ? entry.proposal.element : this.#ending(tagged, skipped));
    fill(this.#outcome, outcome);
    fill(
      this.#progress,
      total > 0 && [
        el(
          "strong",
          entry
            ? `Post ${number(total - waiting + 1)} of ${number(total)}`
            : `${count(total, "post")} reviewed`,
        ),
        el("span.hint", `${number(tagged)} tagged, ${number(skipped)} skipped`),
        el("progress", { max: total, value: total - waiting, "aria-label": "Posts reviewed" }),
      ],
    );
    const { undo, ...others } = this.#buttons;
    undo.ariaDisabled = String(!this.#queue.lastDecision);
    undo.hidden = !entry && !this.#queue.lastDecision;
    for (const other of Object.values(others)) other.disabled = other.hidden = !entry;
    this.#card.focus({ preventScroll: true });
    this.#progress.scrollIntoView({ block: "nearest" });
  }

  #ending(tagged, skipped) {
    if (!skipped) {
      const advice = tagged
        ? "Choose Download to take the tags back to where the posts came from."
        : "This user has no untagged posts.";
      return el(
        "div.ending",
        el("h2", tagged ? "Every post has tags" : "Nothing to review"),
        el("p", advice),
      );
    }
    const revisit = () => {
      this.#queue.revisit();
      this.#render();
    };
    return el(
      "div.ending",
      el("h2", "That was the last post"),
      el("p", "The posts that you skipped may get better proposals now."),
      button("primary", `Review ${count(skipped, "skipped post")}`, revisit),
    );
  }
}
