// The Review screen: accept, edit or skip the proposal for each untagged post.
//
// A decision shows the next post at once, and its write follows in order. So a key always applies to the post
// after the last decision, however slow the store is. A post counts as tagged only once the store has its
// tags.
//
// Every write is a `retag` that names the tags it expects. A post that has been tagged or removed elsewhere
// is left alone, and nothing but a post's tags is ever written.

import { CONFLICT, Failure } from "../api.js";
import { button, el, fill } from "../dom.js";
import { offerTyping } from "../hands.js";
import { trainingOffer } from "../training.js";
import { nameOf, privateTagsNote } from "../widgets/post.js";
import { Region } from "../widgets/region.js";
import { quoted, quotedList, sameTags } from "../words.js";
import { handleKey, isTyped } from "./keys.js";
import { ending, progress } from "./progress.js";
import { Proposal } from "./proposal.js";
import { ReviewQueue } from "./queue.js";

const KEY_SIGNS = { ArrowLeft: "←", ArrowRight: "→", "Shift+Enter": "⇧ Enter" };

const named = (post) => quoted(nameOf(post));

function keyedButton(classes, label, key, onclick) {
  const content = [label, el("kbd", { "aria-hidden": "true" }, KEY_SIGNS[key] ?? key)];
  return button(classes, content, onclick, { "aria-keyshortcuts": key });
}

export class ReviewScreen {
  #session;
  #queue;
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
    next: () => this.#proposal?.moveFocus(1),
    previous: () => this.#proposal?.moveFocus(-1),
    openLink: () => this.#post.querySelector("a.title")?.click(),
    type: () => this.#proposal?.input.focus(),
  };
  #undoButton = keyedButton("quiet", "Undo", "ArrowLeft", this.#actions.undo);
  #openButton = keyedButton("quiet.open", "Open link", "Shift+Enter", this.#actions.openLink);
  #postButtons = [
    keyedButton("plain", "Skip", "ArrowRight", this.#actions.skip),
    keyedButton("primary", "Accept", "Enter", this.#actions.accept),
  ];

  constructor(session) {
    this.#session = session;
    this.#queue = new ReviewQueue(session.api.location, session.user);
    const buttons = el("div.actions", this.#undoButton, this.#openButton, this.#postButtons);
    fill(this.#card, this.#post, el("div.decisions", this.#outcome, buttons));
    // A link that kept the focus after a click would take the next Enter.
    for (const type of ["click", "auxclick"])
      this.#post.addEventListener(type, (event) => event.target.closest("a") && this.#takeFocus());
    this.element = el("div.review", this.#region.element);
  }

  /** Load the untagged posts, and listen to the keyboard until `signal` says that the screen is left. */
  show(signal) {
    const { api, user, drafts, writes, privateTags } = this.#session;
    let early = ""; // This is what is typed before the first post is on screen.
    const onkeydown = (event) => {
      if (this.#card.isConnected) handleKey(event, this.#actions);
      else if (isTyped(event)) early += event.key;
    };
    document.addEventListener("keydown", onkeydown, { signal });
    const load = async () => {
      await writes.finished();
      const [posts] = await Promise.all([api.page("untagged", { user }), privateTags.load()]);
      return posts;
    };
    this.#region.show();
    this.#region.load(load, (posts) => {
      this.#queue.load(posts);
      const untagged = new Set(posts.map(({ item }) => item));
      for (const item of drafts.subjects("review"))
        if (!untagged.has(item)) drafts.open("review", item).clear();
      fill(this.#post);
      // The card can take the focus only once it is on the page.
      queueMicrotask(() => {
        this.#render();
        const input = early.trim() && this.#proposal?.input;
        if (!input) return;
        input.value += early;
        input.dispatchEvent(new Event("input"));
      });
      return el("div.stack", this.#progress, this.#card, posts.length > 0 && trainingOffer(this.#session));
    });
  }

  /** The proposal of the current post, or undefined at the end of the review. */
  get #proposal() {
    const post = this.#queue.current;
    if (post && !this.#proposals.has(post.item))
      this.#proposals.set(post.item, new Proposal(this.#session, post));
    return this.#proposals.get(post?.item);
  }

  #accept(post, proposal) {
    if (proposal.isEmpty)
      return this.#render(el("p.note", "Nothing is ticked. Tick or type a tag, or skip this post."));
    const chosen = proposal.chosen();
    const decision = this.#queue.accept(post);
    const tags = async () => {
      if (!(await chosen).length) throw new Failure("Nothing was ticked.");
      return { tags: await chosen, expected: [] };
    };
    const done = async (stored) => {
      this.#queue.confirm(decision);
      // After an undo, the person may already be editing the proposal again.
      if (!decision.isUndone) this.#session.drafts.open("review", post.item).clear();
      this.#session.api.feedback(proposal.shown, stored.tags);
      const tagged = ["Tagged ", named(post), " with ", quotedList(stored.tags), "."];
      this.#render(el("p.success", tagged, privateTagsNote(stored)));
    };
    const failed = (message, error) => {
      if (error.status === CONFLICT) this.#queue.drop(post);
      else if (!decision.isUndone) this.#queue.putBack(post);
      proposal.warn(el("p.note", "This post has come back, because it was not tagged."));
      this.#render(message);
    };
    proposal.warn();
    this.#retag(post, tags, { verb: "tagged", done, failed });
    this.#render();
  }

  #skip(post) {
    this.#queue.skip(post);
    this.#render(el("p", "Skipped ", named(post), ". Undo brings it back."));
  }

  #undo() {
    if (!this.#queue.canUndo) return this.#render(el("p", "There is nothing to undo."));
    const { post, isSkip } = this.#queue.undo();
    this.#proposal.keep();
    if (isSkip) return this.#render(el("p", named(post), " is back."));
    const tags = async () => ({ tags: [], expected: this.#storedTags.get(post.item) ?? [] });
    let hasFailed = false;
    const done = () => {
      this.#queue.unconfirm(post);
      if (hasFailed) this.#queue.putBack(post);
      this.#render(el("p.note", named(post), " is untagged again. Accept stores the same tags once more."));
    };
    const failed = (message, error) => {
      hasFailed = true;
      if (error.status === CONFLICT) this.#queue.drop(post);
      else this.#queue.confirm(this.#queue.accept(post));
      this.#render(message);
    };
    this.#retag(post, tags, { verb: "untagged", done, failed });
    this.#render();
  }

  /**
   * Store a post's tags. `change` resolves to the new `tags` and the `expected` ones when it is their turn.
   */
  #retag(post, change, { done, ...write }) {
    const [session, { item }] = [this.#session, post];
    session.writes.make({
      name: nameOf(post),
      subject: item,
      send: async (signal) => session.post("retag", { item, ...(await change()) }, signal),
      async ask(signal) {
        const answer = await session.post("find", { item }, signal);
        return { isDone: answer && sameTags(answer.tags, (await change()).tags), answer };
      },
      say: (message) => this.#say(message),
      done: (stored) => {
        this.#storedTags.set(item, stored.tags);
        done(stored);
      },
      ...write,
    });
  }

  /** Show a message by the buttons. If the person has left the screen, only bad news follows them. */
  #say(message) {
    const follows = !this.#card.isConnected && !message?.matches(".success");
    if (follows) this.#session.toast.show(message);
    fill(this.#outcome, !follows && message);
  }

  /** Show the state of the queue, and a message. The focus moves only if another post comes on screen. */
  #render(message) {
    const proposal = this.#proposal;
    const { counts, canUndo } = this.#queue;
    fill(this.#progress, progress(counts));
    if (message || !counts.unconfirmed) this.#say(message);
    if (!proposal || !this.#post.contains(proposal.element)) this.#showPost(proposal);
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
    const isStillTheEnd = !proposal && this.#post.querySelector(".ending");
    fill(this.#post, proposal?.element ?? ending(this.#queue.counts, revisit));
    if (isStillTheEnd) return;
    proposal?.load();
    this.#takeFocus();
    this.#progress.scrollIntoView({ block: "nearest" });
  }

  #takeFocus() {
    if (!(this.#proposal && offerTyping(this.#proposal.input))) this.#card.focus({ preventScroll: true });
  }
}
