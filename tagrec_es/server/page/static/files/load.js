// The dialog that loads an export into the owner's store.
//
// It has three steps: choose a file, confirm what the file holds, and leave. Each step says what the dialog
// shows and what its button does. Nothing is stored before the second step is confirmed.

import { choice, el, field, fill } from "../dom.js";
import { openDialog } from "../widgets/dialog.js";
import { userNameInput } from "../widgets/user-name.js";
import { count } from "../words.js";
import { describeLoaded, describePlan } from "./load-report.js";
import { ReadingOptions, revealFieldNamedIn } from "./options.js";
import { rememberOriginal } from "./originals.js";
import { upload } from "./transfer.js";

/** `onloaded` is given the user to act as and the screen to show, once a dialog that stored posts closes. */
export function openLoadDialog(api, user, onloaded) {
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
  const dialog = openDialog({ title: "Load an export", body: [fields, report], onsubmit: () => onsubmit() });

  function showStep(content, label, action) {
    fill(report, content);
    dialog.submit.textContent = label;
    onsubmit = action;
  }

  function chooseStep() {
    showStep(null, "Check the file", async () => confirmStep(await send({ dry_run: true })));
  }

  function confirmStep(result) {
    const onlyNew = el("input", { type: "radio", name: "posts", checked: result.replaced > 0 });
    const plan = el("div");
    const describe = () => fill(plan, describePlan(result, file.files[0].name, onlyNew.checked));
    const everyPost = el("input", { type: "radio", name: "posts" });
    const loss = `This will replace ${count(result.replaced, "stored post")}, and any tags given since.`;
    const choices = el("div.choices", { role: "radiogroup", "aria-label": "Posts to load" }, [
      choice(onlyNew, "Load only the new posts", "The stored posts keep the tags that you have given them."),
      choice(everyPost, "Load every post", loss),
    ]);
    choices.addEventListener("change", describe);
    const load = async () => leaveStep(await send({ only_new: onlyNew.checked }));
    showStep([describe(), result.replaced > 0 && choices], "Load into your store", load);
  }

  function leaveStep(result) {
    if (result.is_bookmark_html) rememberOriginal(result.user, file.files[0], reading());
    fields.hidden = dialog.cancel.hidden = true;
    const label = result.untagged ? "Review the untagged posts" : "Done";
    showStep(describeLoaded(result, file.files[0].name), label, () => dialog.close());
    const finish = () => onloaded(result.user ?? user, result.untagged ? "review" : null);
    // A browser lets a second Escape close even a busy dialog.
    if (dialog.open) dialog.addEventListener("close", finish);
    else finish();
  }

  function reading() {
    const user = keepUsers.checked ? null : owner.value.trim();
    const common = { user, public: isPublic.checked, folder_tags: folders.checked };
    return { ...common, ...options.values() };
  }

  async function send(mode) {
    try {
      const values = { ...mode, reading: reading() };
      return (await upload(api, "load", values, file.files[0], "tagrec-es ingest")).json();
    } catch (error) {
      revealFieldNamedIn(error.message, options.element);
      throw error;
    }
  }

  chooseStep();
}
