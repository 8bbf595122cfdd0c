// The screens that stand in for the workspace: no token, waiting, a failure, and an empty store.

import { button, el, field } from "../dom.js";
import { sentence } from "../words.js";
import { tokenIn } from "./token.js";
import { openUserDialog } from "./users.js";

const REFUSALS = {
  null: [
    "This page needs a token",
    "Open the link that tagrec-es serve printed, or paste the owner’s token here.",
  ],
  401: [
    "That token is not right",
    "The service makes a new token each time it starts, unless it is given one. Open the link that it printed last.",
  ],
  403: [
    "That token only suggests and recommends",
    "This page shows private posts, so it needs the owner’s token.",
  ],
};

const notice = (title, ...children) => el("main.notice", el("h1", title), children);

/** Ask for a token. `status` is how the service refused the last one, or null if there was none. */
export function tokenScreen(status, actions) {
  const [title, advice] = REFUSALS[status];
  const input = el("input", { type: "password", required: true, autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    actions.useToken(tokenIn(input.value.trim()) ?? input.value.trim());
  };
  const open = el("button.primary", "Open");
  return notice(
    title,
    el("p", advice),
    el("form.card.stack", { onsubmit }, field("Token or link", input), open),
  );
}

export function waitingScreen() {
  return el("main.notice.waiting", el("p", { role: "status" }, "Opening the store…"));
}

export function problemScreen(error, actions) {
  const message = el("p", { role: "alert" }, sentence(error.message));
  return notice("The store cannot be opened", message, button("primary", "Try again", actions.restart));
}

export function welcomeScreen(storeName, actions) {
  const option = (classes, label, onclick, text) =>
    el("div.card.stack", el("p", text), button(classes, label, onclick));
  return el(
    "main.notice.wide",
    el("h1", "Your store is empty"),
    el("p", "Suggestions come from the posts that people have tagged. There are three ways to begin."),
    el(
      "div.beginnings",
      option("primary", "Try the sample", () => actions.useSample(true), [
        el("strong", "Look around first"),
        "A small invented site shows every screen. It is kept apart from your own posts.",
      ]),
      option("plain", "Load an export", actions.loadExport, [
        el("strong", "Bring your bookmarks"),
        "Load a file from a browser, a bookmark manager, a reference manager or your own site.",
      ]),
      option("plain", "Choose a name", () => openUserDialog(actions), [
        el("strong", "Start from nothing"),
        "Save links one at a time. Each one counts for the next suggestion.",
      ]),
    ),
    el("p.hint", sentence(storeName)),
  );
}
