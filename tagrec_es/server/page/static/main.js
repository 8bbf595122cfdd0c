// Starts the page, and shows the workspace of the chosen namespace and user.
//
// Each user of each namespace has a workspace of their own, which is kept while another one or the prompt for
// the token is shown. An answer that arrives late therefore never appears under another user, and the outcome
// of a write waits for its user to come back.

import { Api } from "./api.js";
import { el } from "./dom.js";
import { discardDrafts } from "./drafts.js";
import { openLoadDialog } from "./files/load.js";
import { ignoreSecondPresses } from "./hands.js";
import { Session } from "./session.js";
import { header, sampleBanner } from "./shell/header.js";
import { forget, recall, remember } from "./shell/memory.js";
import { problemScreen, tokenScreen, waitingScreen, welcomeScreen } from "./shell/notices.js";
import { isWellFormed, takeToken, tokenIn } from "./shell/token.js";
import { Workspace } from "./shell/workspace.js";
import { setDialogsAside } from "./widgets/dialog.js";
import { sentence } from "./words.js";

const MOST_USERS = 200;

const root = document.querySelector("#page");
/** Each namespace that has been opened, by its location. It has an `api`, a `loader` and `workspaces`. */
const namespaces = new Map();
let token = takeToken();
let own = null;
let shown = null;
let workspace = null;
let latestStart = null;
/** The dialogs that the prompt for the token has interrupted, and the namespace that they belong to. */
let interrupted = null;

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
  resetSample: () => start({ resetSample: true }),
  actAs(user, focus) {
    remember(user, "user", inSample());
    start({ focus });
  },
  loadExport() {
    openLoadDialog(own.loader, recall("user", false) ?? "me", (user, screen) => {
      if (!user) return start();
      remember(false, "sample");
      if (screen) history.replaceState(null, "", `#${screen}`);
      actions.actAs(user);
    });
  },
};

const inSample = () => recall("sample") ?? false;

function show(...content) {
  workspace?.close();
  workspace = null;
  document.title = "tagrec";
  root.replaceChildren(el("div", content));
}

/** Ask for a token, because there is none or because the one in use has been refused. */
function askForToken(status, refused) {
  if (refused !== token) return;
  token = latestStart = null;
  interrupted ??= { namespace: shown, restore: setDialogsAside() };
  show(header(), tokenScreen(status, actions));
  root.querySelector("input").focus();
}

/** Return a namespace. A restarted service may hold another store, which no earlier write may reach. */
async function connect(isSample) {
  const api = new Api(token, isSample, askForToken);
  api.location = await api.page("location");
  if (!namespaces.has(api.location))
    namespaces.set(api.location, { api, loader: new Session(api, null), workspaces: new Map() });
  const namespace = namespaces.get(api.location);
  namespace.api.token = api.token;
  return namespace;
}

async function start({ resetSample = false, focus } = {}) {
  if (!token || !isWellFormed(token)) return askForToken(token ? 401 : null, token);
  const thisStart = (latestStart = Symbol());
  const isSample = inSample();
  const top = (more) => [header({ isSample, actions, ...more }), isSample && sampleBanner(actions)];
  show(top(), waitingScreen());
  try {
    const [store, namespace = store] = await Promise.all([
      connect(false),
      isSample ? connect(true) : undefined,
    ]);
    const { api, workspaces } = namespace;
    const firstUser = isSample ? await api.page("fill", { reset: resetSample }) : null;
    if (resetSample) {
      workspaces.clear();
      discardDrafts(api.location);
      forget("review", api.location);
    }
    const users = await api.call("users", { limit: MOST_USERS });
    if (latestStart !== thisStart) return;
    [own, shown] = [store, namespace];
    const user = recall("user", isSample) ?? firstUser ?? users[0]?.user;
    if (user === undefined) show(top(), welcomeScreen(api.location, actions));
    else {
      remember(user, "user", isSample);
      if (!workspaces.has(user)) workspaces.set(user, new Workspace(new Session(api, user)));
      const { session, navigation, element } = workspaces.get(user);
      show(top({ session, users, navigation }), element, el("footer", sentence(api.location)));
      workspace = workspaces.get(user);
      workspace.route();
    }
    root.append(own.loader.toast.element);
    if (focus) root.querySelector(focus).focus();
    if (interrupted?.namespace === shown) interrupted.restore();
    interrupted = null;
  } catch (error) {
    if (latestStart === thisStart) show(top(), problemScreen(error, actions));
  }
}

addEventListener("hashchange", () => {
  if (tokenIn(location.hash)) return actions.useToken(takeToken());
  workspace?.session.toast.hide();
  workspace?.route();
});

ignoreSecondPresses();
start();
