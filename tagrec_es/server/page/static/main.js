// Starts the page, and rebuilds it whenever the token, the namespace or the user changes.
//
// Every such change makes new elements. An answer that arrives late can therefore reach only elements that
// are no longer on the page, and is never shown under another user.

import { Api } from "./api.js";
import { el, fill } from "./dom.js";
import { openLoadDialog } from "./files/load.js";
import { recall, remember } from "./memory.js";
import { forgetSampleReviews } from "./review/queue.js";
import { header, sampleBanner } from "./shell/header.js";
import { problemScreen, tokenScreen, waitingScreen, welcomeScreen } from "./shell/notices.js";
import { isWellFormed, takeToken } from "./shell/token.js";
import { Workspace } from "./shell/workspace.js";
import { sentence } from "./words.js";

const MOST_USERS = 200;

let token = takeToken();
let workspace = null;
let latestStart = null;

const actions = {
  restart: () => start(),
  useToken(given) {
    remember((token = given), "token");
    start();
  },
  useSample(wanted) {
    remember(wanted, "sample");
    start({ focus: "header [aria-pressed=true]" });
  },
  resetSample() {
    forgetSampleReviews();
    start({ resetSample: true });
  },
  actAs(user, focus) {
    remember(user, "user", inSample());
    start({ focus });
  },
  loadExport() {
    openLoadDialog(new Api(token, false, refused), recall("user", false) ?? "me", (user, screen) => {
      remember(false, "sample");
      if (screen) history.replaceState(null, "", `#${screen}`);
      actions.actAs(user);
    });
  },
};

const inSample = () => recall("sample") ?? false;

function show(top, main) {
  workspace?.close();
  workspace = null;
  document.title = "tagrec";
  fill(document.body, top, main);
}

function refused(status) {
  latestStart = null;
  show(header(), tokenScreen(status, actions));
  document.querySelector("input").focus();
}

async function start({ resetSample = false, focus } = {}) {
  if (!token) return refused(null);
  if (!isWellFormed(token)) return refused(401);
  const thisStart = (latestStart = Symbol());
  const isSample = inSample();
  const api = new Api(token, isSample, (status) => latestStart === thisStart && refused(status));
  const top = (more) => [header({ isSample, actions, ...more }), isSample && sampleBanner(actions)];
  show(top(), waitingScreen());
  try {
    const firstUser = isSample ? await api.page("fill", { reset: resetSample }) : null;
    const [users, storeName] = await Promise.all([
      api.call("users", { limit: MOST_USERS }),
      api.page("location"),
    ]);
    if (latestStart !== thisStart) return;
    const user = recall("user", isSample) ?? firstUser ?? users[0]?.user;
    if (user === undefined) return show(top(), welcomeScreen(storeName, actions));
    remember(user, "user", isSample);
    const opened = new Workspace(api, user);
    show(top({ api, users, user, navigation: opened.navigation }), [
      opened.element,
      el("footer", sentence(storeName)),
    ]);
    workspace = opened;
    workspace.route();
    if (focus) document.querySelector(focus).focus();
  } catch (error) {
    if (latestStart === thisStart) show(top(), problemScreen(error, actions));
  }
}

addEventListener("hashchange", () => {
  const given = takeToken();
  if (given === token) workspace?.route();
  else actions.useToken(given);
});

start();
