// The Posts screen: find the user's posts by words and tags, and edit or delete them.

import { button, el, field, fill, whileBusy } from "../dom.js";
import { PostEditor } from "../editor/editor.js";
import { isSame, replacePost } from "../editor/replace.js";
import { TYPING_PAUSE } from "../widgets/latest.js";
import { action, goneParts, nameOf, rowParts } from "../widgets/post.js";
import { empty, problem, Region } from "../widgets/region.js";
import { TagInput } from "../widgets/tag-input.js";
import { quoted, short } from "../words.js";

const PAGE = 20;

export class PostsScreen {
  #session;
  #words = el("input", { type: "search", dir: "auto", placeholder: "Titles, notes, tags or links" });
  #tags;
  #results = new Region();
  #pages = 1;
  /** The editors that are open, by their item. */
  #editors = new Map();
  /** Each item's `row`, and the function that will `draw` it again. */
  #rows = new Map();

  constructor(session) {
    this.#session = session;
    const { api, user, drafts, privateTags } = session;
    const draft = drafts.open("search");
    const keep = () => {
      const { tags, typing } = this.#tags;
      draft.update({ tags: tags.length ? tags : undefined, typing: typing || undefined });
    };
    this.#tags = new TagInput({
      label: "With tags",
      isPrivate: (tag) => privateTags.has(tag),
      complete: (prefix) => api.call("suggest_tags", { user, prefix, only_mine: true, limit: 6 }),
      ontyping: keep,
      onchange: () => {
        keep();
        this.#load(1);
      },
    });
    this.#tags.reset(draft.value.typing ?? "");
    this.#tags.tags = draft.value.tags ?? [];
    draft.bind("words", this.#words);
    this.#words.addEventListener("input", () => this.#load(1, 2 * TYPING_PAUSE));
    const search = el("div.search", { role: "search" }, field("Words", this.#words), this.#tags.element);
    this.element = el("section.card.posts", { "aria-label": "Posts" }, search, this.#results.element);
  }

  show() {
    for (const editor of this.#editors.values()) editor.lookUp();
    this.#load(this.#pages);
  }

  #load(pages, pause) {
    this.#pages = pages;
    const { api, user, writes } = this.#session;
    const search = { user, words: this.#words.value, tags: this.#tags.tags, limit: PAGE };
    const request = async () => {
      await writes.finished();
      const offsets = Array.from({ length: pages }, (_, page) => page * PAGE);
      const found = offsets.map((offset) => api.call("search_posts", { ...search, offset }));
      const next = api.call("search_posts", { ...search, offset: pages * PAGE, limit: 1 });
      return (await Promise.all([...found, next])).flat();
    };
    this.#results.load(request, (posts) => this.#render(posts, search), pause);
  }

  #render(found, { words, tags }) {
    const posts = found.slice(0, this.#pages * PAGE);
    // An unsaved edit stays on screen, even if its post is not among the results.
    const edited = this.#session.drafts
      .subjects("edit")
      .filter((item) => !posts.some((post) => post.item === item));
    this.#rows.clear();
    const list = [...edited.map((item) => ({ item, title: "", tags: [] })), ...posts].map(this.#row, this);
    const nothing =
      words.trim() || tags.length ? "No post has all of those." : "This user has saved nothing yet.";
    return [
      el("ul.rows", list),
      !posts.length && empty(nothing),
      found.length > posts.length && button("plain.more", "Show more", () => this.#load(this.#pages + 1)),
    ];
  }

  /** Make a row, which shows a post, or its editor, or an offer to undo its deletion. */
  #row(post) {
    const { item } = post;
    const row = el("li.row");
    const draw = (current = post) => {
      post = current;
      if (this.#session.drafts.subjects("edit").includes(item)) return fill(row, this.#editor(post).element);
      if (!post.user) return fill(row);
      const edit = action("Edit", post, () => this.#edit({ item }), { "data-key": `edit ${item}` });
      const remove = action(
        "Delete",
        post,
        whileBusy(row, () => this.#delete(post, row)),
        { "data-key": `delete ${item}` },
      );
      const notes = post.text && el("p.excerpt", { dir: "auto" }, post.text.slice(0, 400));
      return fill(row, rowParts(post, edit, remove).toSpliced(2, 0, notes));
    };
    this.#rows.set(item, { row, draw });
    return draw();
  }

  #edit(value) {
    const { item } = value;
    this.#session.drafts.open("edit", item).set(value);
    this.#editors.delete(item);
    if (!this.#rows.has(item)) return this.#load(this.#pages);
    this.#rows.get(item).draw();
    this.#editors.get(item)?.focus();
  }

  #editor(post) {
    const { item } = post;
    if (this.#editors.has(item)) return this.#editors.get(item);
    const draft = this.#session.drafts.open("edit", item);
    const editor = new PostEditor(this.#session, draft, {
      cancel: "Cancel",
      isLinkFixed: true,
      onclose: () => {
        const hasFocus = editor.element.contains(document.activeElement);
        draft.clear();
        this.#editors.delete(item);
        const row = this.#rows.get(item)?.draw();
        if (hasFocus) row?.querySelector("button")?.focus();
      },
      onundone: (value) => this.#edit(value),
      onchanged: () => this.#load(this.#pages),
    });
    this.#editors.set(item, editor);
    editor.open(post.user && post);
    return editor;
  }

  async #delete(shown, row) {
    const [session, { item }] = [this.#session, shown];
    // Undo needs the post as it is now, which may not be as the row shows it.
    const post = await session.post("find", { item }).catch((error) => session.toast.show(problem(error)));
    if (post === undefined) return;
    if (post?.item !== item) return this.#load(this.#pages);
    if (!isSame(post, shown)) {
      const advice = " has changed meanwhile, so it was not deleted. It is shown as it is now.";
      session.toast.show(el("p.problem", { role: "alert" }, el("span", quoted(nameOf(post)), advice)));
      return this.#rows.get(item)?.draw(post);
    }
    const restored = (stored) => this.#rows.get(item)?.draw(stored) ?? this.#load(this.#pages);
    const undo = whileBusy(row, () =>
      replacePost(session, { expected: null, post, isUndo: true, verb: "restored", done: restored }),
    );
    const attributes = { "data-key": `delete ${item}`, "aria-label": `Undo deleting ${short(nameOf(post))}` };
    const done = () =>
      fill(this.#rows.get(item)?.row ?? row, goneParts(post, " was deleted.", undo, attributes));
    await replacePost(session, { expected: post, post: null, verb: "deleted", done });
  }
}
