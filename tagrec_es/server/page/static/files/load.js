// The dialog that loads an export into the owner's store.
//
// It has three steps: choose a file, confirm what the file holds, and leave. Each step says what the dialog
// shows and what its button does. Nothing is stored before the second step is confirmed.

import { choice, el, field, fill } from "../dom.js";
import { openDialog } from "../widgets/dialog.js";
import { userNameInput } from "../widgets/user-name.js";
import { count, number, quoted } from "../words.js";
import { describeLoaded, describePlan } from "./load-report.js";
import { ReadingOptions, revealFieldNamedIn } from "./options.js";
import { copyOf, patienceFor, rememberOriginal, upload } from "./transfer.js";

/**
 * `onchanged` is called when the dialog closes, if it may have stored posts. After a whole load, it is given
 * the user to act as and the screen to show.
 */
export function openLoadDialog({ api, drafts, writes, toast }, user, onchanged) {
  const file = el("input", { type: "file", required: true });
  const owner = userNameInput(user);
  const keepUsers = el("input", { type: "checkbox", onchange: () => (owner.disabled = keepUsers.checked) });
  const isPublic = el("input", { type: "checkbox" });
  const folders = el("input", { type: "checkbox" });
  const options = new ReadingOptions();
  const fields = el("div.stack", { oninput: chooseStep }, [
    field("File", file, "Bookmark HTML, JSON, CSV, BibTeX, RIS or a list of links, plain or compressed."),
    field("Owner", owner, "Every post is stored under this name."),
    choice(keepUsers, "Keep the file’s own users", "This restores a backup, or loads a whole site’s posts."),
    choice(isPublic, "Make the owner’s posts public", "Whatever the file marks private stays private."),
    choice(folders, "Use folders as tags", "A browser’s export has folders and no tags."),
    options.element,
  ]);
  const report = el("div.stack", { role: "status" });
  let onsubmit;
  let onclose;
  const dialog = openDialog({
    title: "Load an export",
    body: [fields, report],
    draft: drafts.open("load"),
    toast,
    onsubmit: () => onsubmit(),
  });
  dialog.addEventListener("close", () => onclose?.());

  function showStep(content, label, action) {
    fill(report, content).scrollIntoView({ block: "nearest" });
    dialog.submit.textContent = label;
    onsubmit = action;
  }

  function chooseStep() {
    showStep(null, "Check the file", async () => {
      const reading = { user: keepUsers.checked ? null : owner.value.trim(), ...options.values() };
      Object.assign(reading, { public: isPublic.checked, folder_tags: folders.checked });
      const source = { file: await copyOf(file.files[0]), reading };
      confirmStep(source, await send("compare", source));
    });
  }

  function confirmStep(source, plan) {
    const onlyNew = el("input", { type: "radio", name: "posts", checked: plan.replaced > 0 });
    const description = el("div");
    const describe = () => fill(description, describePlan(plan, source.file.name, onlyNew.checked));
    const everyPost = el("input", { type: "radio", name: "posts" });
    const loss = `This will replace ${count(plan.replaced, "stored post")}, and any tags given since.`;
    const choices = el(
      "div.choices",
      { role: "radiogroup", "aria-label": "Posts to load", onchange: describe },
      [
        choice(
          onlyNew,
          "Load only the new posts",
          "The stored posts keep the tags that you have given them.",
        ),
        choice(everyPost, "Load every post", loss),
      ],
    );
    const action = () => load(source, plan, onlyNew.checked);
    showStep([describe(), plan.replaced > 0 && choices], "Load into your store", action);
  }

  function load(source, plan, onlyNew) {
    const { name } = source.file;
    const missing = ({ added, replaced }) => added + (onlyNew ? 0 : replaced);
    const planned = { added: plan.added, replaced: missing(plan) - plan.added };
    const isRepeat = (result) => missing(result) + result.changed_meanwhile < missing(plan);
    // The plan says that nothing is stored, which may no longer be so.
    showStep(null, "Load into your store", onsubmit);
    onclose = () => onchanged();
    return writes.make({
      name,
      subject: "load",
      verb: "loaded",
      patience: patienceFor(source.file),
      send: (signal) => send("load", source, { only_new: onlyNew }, signal),
      async ask(signal) {
        const now = await send("compare", source, {}, signal);
        const stored = number(now.posts - missing(now));
        const has = `The store has ${stored} of the file’s ${count(now.posts, "post")}`;
        const extras = now.lacks_extras ? ", and lacks some of its reactions or its list of tags" : "";
        return {
          isDone: !missing(now) && !now.lacks_extras,
          answer: { ...now, ...planned, private: now.private_if_only_new },
          part: missing(now) < missing(plan) && `${has}${extras}. Load the file again to store the rest.`,
        };
      },
      say: dialog.say,
      done: (result) => leaveStep(source, isRepeat(result) ? { ...result, ...planned } : result),
      failed(message) {
        dialog.say(message);
        chooseStep();
        if (!dialog.open) onchanged();
      },
    });
  }

  function leaveStep(source, result) {
    if (result.is_bookmark_html) rememberOriginal(api, result.user, source);
    fields.hidden = dialog.cancel.hidden = true;
    const label = result.untagged ? "Review the untagged posts" : "Done";
    showStep(describeLoaded(result, source.file.name), label, () => dialog.close());
    onclose = () => onchanged(result.user ?? user, result.untagged ? "review" : null);
    if (dialog.open) return;
    toast.show(el("p.success", "Loaded ", quoted(source.file.name), "."));
    onchanged();
  }

  async function send(route, { file, reading }, values, signal) {
    try {
      const { report } = await upload(api, route, { ...values, reading }, file, "tagrec-es ingest", signal);
      return report;
    } catch (error) {
      revealFieldNamedIn(error.message, options.element);
      throw error;
    }
  }

  chooseStep();
}
