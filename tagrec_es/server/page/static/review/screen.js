// The Review screen: accept, edit or skip the proposal for each untagged post.
//
// A decision changes the screen at once, and its write follows in a queue. So a key always applies to the
// post after the last decision, however slow the store is.
//
// Every write is a `retag` that names the tags it expects. A post that has been tagged or removed elsewhere
// is left alone, and nothing but a post's tags is ever written.

import { button, el, fill } from "../dom.js";
import { PrivateTags } from "../private-tags.js";
import { nameOf, privateTagsNote } from "../widgets/post.js";
import { Region } from "../widgets/region.js";
import { quoted, quotedList, sentence } from "../words.js";
import { handleKey } from "./keys.js";
import { ending, progress } from "./progress.js";
import { Proposal } from "./proposal.js";
import { ReviewQueue } from "./queue.js";
import { trainingOffer } from "./training.js";
import { Writes } from "./writes.js";

const named = (post) => quoted(nameOf(post));

const KEY_SIGNS = { ArrowLeft: "←", ArrowRight: "→", Plus: "+", "Shift+Enter": "⇧ Enter" };

function keyedButton(classes, label, key, onclick) {
  const content = [label, el("kbd", { "aria-hidden": "true" }, KEY_SIGNS[key] ?? key)];
  return button(classes, content, onclick, { "aria-keyshortcuts": key });
}

export class ReviewScreen {
  #api;
  #user;
  #queue;
  #privateTags;
  #writes = new Writes();
  /** The proposal of each post that has been shown, by its item. */
  #proposals = new Map();
  /** The tags that this screen has stored on each post, by its item. */
  #storedTags = new Map();
  #region = new Region();
  #progress = el("div.progress");
  #post = el("div");
  #outcome = el("div.outcome", { role: "status" });
  #card = el("section.card.stack", { tabindex: -1, "aria-label": "Post to review" });
  #actions = {
    accept: () => this.#proposal && this.#accept(this.#queue.current, this.#proposal),
    skip: () => this.#proposal && this.#skip(this.#queue.current),
    undo: () => this.#undo(),
    toggle: (index) => this.#proposal?.toggle(index),
    openLink: () => this.#proposal?.openLink(),
    edit: () => this.#proposal?.edit(),
    stopEditing: () => this.#card.focus({ preventScroll: true }),
  };
  #undoButton = keyedButton("quiet", "Undo", "ArrowLeft", this.#actions.undo);
  #openButton = keyedButton("quiet.open", "Open link", "Shift+Enter", this.#actions.openLink);
  #postButtons = [
    keyedButton("plain", "Edit", "Plus", this.#actions.edit),
    keyedButton("plain", "Skip", "ArrowRight", this.#actions.skip),
    // The second half of a double click would accept the next post.
    keyedButton("primary", "Accept", "Enter", (event) => event.detail < 2 && this.#actions.accept()),
  ];

  constructor(api, user) {
    this.#api = api;
    this.#user = user;
    this.#queue = new ReviewQueue(api.isSample, user);
    this.#privateTags = new PrivateTags(api, user);
    const buttons = el("div.actions", this.#undoButton, this.#openButton, this.#postButtons);
    fill(this.#card, this.#post, el("div.decisions", this.#outcome, buttons));
    // A link that kept the focus after a click would take the next Enter.
    for (const type of ["click", "auxclick"])
      this.#post.addEventListener(type, (event) => event.target.closest("a") && this.#actions.stopEditing());
    this.element = el("div.review", this.#region.element);
  }

  /** Load the untagged posts, and listen to the keyboard until `signal` says that the screen is left. */
  show(signal) {
    const onkeydown = (event) => this.#card.isConnected && handleKey(event, this.#actions);
    document.addEventListener("keydown", onkeydown, { signal });
    const load = async () => {
      await this.#writes.finished();
      const untagged = this.#api.page("untagged", { user: this.#user });
      const [posts] = await Promise.all([untagged, this.#privateTags.load()]);
      return posts;
    };
    this.#region.show();
    this.#region.load(load, (posts) => {
      this.#queue.load(posts);
      fill(this.#post);
      // The card can take the focus only once it is on the page.
      queueMicrotask(() => this.#render());
      const offer = posts.length > 0 && trainingOffer(this.#api, this.#user);
      return el("div.stack", this.#progress, this.#card, offer);
    });
  }

  /** The proposal of the current post, or undefined at the end of the review. */
  get #proposal() {
    const post = this.#queue.current;
    if (post && !this.#proposals.has(post.item))
      this.#proposals.set(post.item, new Proposal(this.#api, post, this.#privateTags));
    return this.#proposals.get(post?.item);
  }

  #accept(post, proposal) {
    if (proposal.isEmpty)
      return this.#render(el("p.note", "Nothing is ticked. Tick or type a tag, or skip this post."));
    const chosen = proposal.chosen();
    const decision = this.#queue.accept(post);
    const putBack = (reason) => {
      if (this.#queue.holds(decision)) this.#queue.putBack(post);
      proposal.warn(reason);
      this.#render(el("p.note", named(post), " was not tagged, so it comes back. ", reason));
    };
    const write = async () => {
      const tags = await chosen;
      if (!tags.length) return putBack("Nothing was ticked.");
      const stored = await this.#retag(post, tags, []);
      if (!stored) return this.#leaveAlone(post, "has been tagged or removed elsewhere");
      this.#api.feedback(proposal.shown, tags);
      const done = ["Tagged ", named(post), " with ", quotedList(tags), "."];
      this.#render(el("p.success", done, privateTagsNote(stored)));
    };
    proposal.warn();
    this.#writes.add(write, (error) => putBack(sentence(error.message)));
    this.#render();
  }

  #skip(post) {
    this.#queue.skip(post);
    this.#render(el("p", "Skipped ", named(post), ". Undo brings it back."));
  }

  #undo() {
    if (!this.#queue.canUndo) return this.#render(el("p", "There is nothing to undo."));
    const { post } = this.#queue.undo();
    const write = async () => {
      const tags = this.#storedTags.get(post.item);
      if (!tags?.length) return;
      const stored = await this.#retag(post, [], tags);
      if (!stored) return this.#leaveAlone(post, "has been changed or removed since");
      this.#render(el("p.note", named(post), " is untagged again. Accept stores the same tags once more."));
    };
    this.#writes.add(write, (error) => {
      this.#queue.accept(post);
      this.#render(el("p.note", named(post), " keeps its tags. ", sentence(error.message)));
    });
    this.#render(el("p", named(post), " is back."));
  }

  /** Store a post's tags and return the post, or return null if it does not have the `expected` tags. */
  async #retag({ item }, tags, expected) {
    const answer = await this.#api.page("retag", { user: this.#user, item, tags, expected });
    this.#privateTags.replace(answer.private_tags);
    this.#storedTags.set(item, answer.written ? tags : []);
    return answer.written ? answer.post : null;
  }

  #leaveAlone(post, why) {
    this.#queue.drop(post);
    this.#render(el("p.note", named(post), ` ${why}, so it was left alone.`));
  }

  /** Show the state of the queue, and a message. The focus moves only if another post comes on screen. */
  #render(message) {
    const proposal = this.#proposal;
    const { counts, canUndo } = this.#queue;
    fill(this.#progress, progress(counts));
    fill(this.#outcome, message);
    if (!proposal?.element.isConnected) this.#showPost(proposal);
    this.#undoButton.ariaDisabled = String(!canUndo);
    this.#undoButton.hidden = !proposal && !canUndo;
    this.#openButton.hidden = !this.#post.querySelector("a");
    for (const postButton of this.#postButtons) postButton.hidden = !proposal;
  }

  #showPost(proposal) {
    const revisit = () => {
      this.#queue.revisit();
      this.#render();
    };
    fill(this.#post, proposal?.element ?? ending(this.#queue.counts, revisit));
    proposal?.load(this.#writes.finished());
    this.#card.focus({ preventScroll: true });
    this.#progress.scrollIntoView({ block: "nearest" });
  }
}
