// The dialog that loads an export into the owner's store. It says what the file holds before it stores anything.

import { choice, el, field, fill } from "../dom.js";
import { openDialog } from "../widgets/dialog.js";
import { ReadingOptions } from "./options.js";
import { describeReading } from "./report.js";

/** The same as the service's limit. Checking it here spares an upload that would be refused. */
export const MAX_FILE_BYTES = 64_000_000;

/** The file that each user's bookmark HTML was loaded from, with its options, so that a download can copy it. */
export const originals = new Map();

/** `onloaded` is given the user to act as and the screen to show, once a dialog that stored posts closes. */
export function openLoadDialog(api, user, onloaded) {
  const file = el("input", { type: "file", required: true });
  const owner = el("input", { value: user, required: true, dir: "auto", autocapitalize: "none" });
  const isPublic = el("input", { type: "checkbox" });
  const folders = el("input", { type: "checkbox" });
  const options = new ReadingOptions();
  const report = el("div", { role: "status" });
  const questions = el(
    "div.stack",
    field("File", file, "Bookmark HTML, JSON, CSV, BibTeX, RIS or a list of links, plain or compressed."),
    field(
      "Owner",
      owner,
      "A file that names its own users keeps them, and its posts are public unless it marks them private.",
    ),
    choice(isPublic, "Make the owner’s posts public", "Whatever the file marks private stays private."),
    choice(folders, "Use folders as tags", "A browser’s export has folders and no tags."),
    options.element,
  );
  let isChecked = false;

  async function onsubmit() {
    if (questions.hidden) return dialog.close();
    const [chosen] = file.files;
    if (chosen.size > MAX_FILE_BYTES)
      throw new Error("the page takes files of up to 64 MB. Compress this one, or use tagrec-es ingest");
    const reading = {
      user: owner.value,
      public: isPublic.checked,
      folder_tags: folders.checked,
      ...options.values(),
    };
    const response = await api
      .sendFile("load", { name: chosen.name, dry_run: !isChecked, reading }, chosen)
      .catch((error) => {
        options.revealIfNamedIn(error.message);
        throw error;
      });
    const result = await response.json();
    fill(report, describeReading(result, isChecked));
    if (!isChecked) return setChecked(true);
    if (result.formats.some((name) => name.startsWith("bookmark HTML")))
      originals.set(result.user, { file: chosen, reading });
    questions.hidden = dialog.cancel.hidden = true;
    dialog.submit.textContent = result.untagged ? "Review the untagged posts" : "Done";
    const finish = () => onloaded(result.user, result.untagged ? "review" : null);
    // A browser lets a second Escape close even a busy dialog.
    if (dialog.open) dialog.addEventListener("close", finish);
    else finish();
  }

  function setChecked(value) {
    isChecked = value;
    dialog.submit.textContent = isChecked ? "Load into your store" : "Check the file";
    if (!isChecked) fill(report);
  }

  const dialog = openDialog({
    title: "Load an export",
    body: [questions, report],
    action: "Check the file",
    onsubmit,
  });
  questions.addEventListener("input", () => setChecked(false));
}
