// The dialog that trains the rankers. A training runs in the service, so it goes on when the dialog is
// closed.

import { button, choice, el } from "./dom.js";
import { openDialog } from "./widgets/dialog.js";
import { Region } from "./widgets/region.js";
import { date, quoted, sentence } from "./words.js";

const POLL = 1_000;

export function openTrainingDialog({ api, user: acting, writes, toast }, isPersonal = false) {
  const radio = (checked) => el("input", { type: "radio", name: "scope", checked, autofocus: checked });
  const personal = radio(isPersonal);
  const scope = () => ({ user: personal.checked ? acting : undefined });
  const state = new Region();
  let latest = null;
  let timer;

  /** Show the rankers and the last training, and go on doing so while one runs. */
  function follow() {
    clearTimeout(timer);
    const request = async () => {
      const asked = scope();
      const training = await api.call("training", asked);
      const hasStatus = training?.state !== "running" && (await api.call("exists"));
      return [training, hasStatus && (await api.call("status", asked))];
    };
    return state.load(request, ([training, status]) => {
      latest = training;
      const isRunning = training?.state === "running";
      if (isRunning && dialog.submit === document.activeElement) dialog.cancel.focus();
      dialog.submit.disabled = isRunning || !status;
      if (isRunning && dialog.open) timer = setTimeout(follow, POLL);
      return isRunning ? running(training) : finished(training, status);
    });
  }

  function onsubmit() {
    const [asked, before] = [scope(), latest?.started];
    return writes.make({
      name: "Training",
      verb: "started",
      send: (signal) => api.call("train", { ...asked, wait: false }, signal),
      ask: async (signal) => ({ isDone: (await api.call("training", asked, signal))?.started !== before }),
      say: dialog.say,
      done: follow,
    });
  }

  const dialog = openDialog({
    title: "Train",
    body: [
      el(
        "p.hint",
        "Training fits the ranking to the stored posts. A new ranker is kept only if it does better.",
      ),
      el("div.choices", { role: "radiogroup", "aria-label": "What to train", onchange: follow }, [
        choice(radio(!isPersonal), "For the whole site", "It learns from the public posts and reactions."),
        choice(
          personal,
          ["For ", quoted(acting), " alone"],
          "It learns tags from their posts, private ones too.",
        ),
      ]),
      el("div.preview.training", { role: "status" }, state.element),
    ],
    action: "Start training",
    toast,
    onsubmit,
  });
  dialog.cancel.textContent = "Close";
  dialog.submit.disabled = true;
  follow();
}

function running({ summary, done, total }) {
  return [
    el("p", el("strong", "Training is running."), " It goes on if you close this."),
    el("progress", { max: total || undefined, value: total ? done : undefined, "aria-label": "Training" }),
    el("p.hint", summary),
  ];
}

function finished(training, status) {
  if (!status) return el("p", "The store has no posts to learn from yet.");
  const ranker = (name, origin, trained) => {
    const when = trained ? ` on ${date(trained)}` : "";
    const owner = origin === "personal" ? " for this user" : "";
    return el(
      "p",
      `The ${name} ranker `,
      origin === "shipped" ? "is the shipped one." : `was trained${owner}${when}.`,
    );
  };
  const ending = training?.state === "failed" ? "failed" : "finished";
  return [
    ranker("tag", status.tag_ranker, status.tag_ranker_trained),
    ranker("item", status.item_ranker, status.item_ranker_trained),
    training && [
      el("p", el("strong", `The last training ${ending} on ${date(training.ended)}.`)),
      (training.error || training.summary).split("\n").map((line) => el("p.hint", sentence(line))),
    ],
  ];
}

/** Offer to train a ranker on a user's own posts. The offer stays hidden unless the service advises it. */
export function trainingOffer(session) {
  const offer = el("div.note.offer", { hidden: true }, [
    el("span", "Most of your tagged posts are private. Training on them may give you better proposals."),
    button("plain.small", "Train on my posts…", () => openTrainingDialog(session, true)),
  ]);
  session.api.call("should_train", { user: session.user }).then(
    (isAdvised) => (offer.hidden = !isAdvised),
    () => {}, // The review reports a service that does not answer.
  );
  return offer;
}
