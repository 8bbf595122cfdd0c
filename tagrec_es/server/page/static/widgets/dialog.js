// A modal form with one action.

import { button, el, fill, newId } from "../dom.js";
import { problem } from "./region.js";

/**
 * Open a dialog, and return it with its action's button as `submit` and the other as `cancel`.
 * While `onsubmit` runs, the dialog cannot be edited or cancelled. If it throws, the dialog shows why.
 */
export function openDialog({ title, body, action, onsubmit }) {
  const heading = el("h2", { id: newId() }, title);
  const failure = el("div");
  const submit = el("button.primary", action);
  const cancel = button("plain", "Cancel", () => dialog.close());
  const controls = el("fieldset.stack", body, failure, el("div.actions", cancel, submit));
  const dialog = el("dialog", { "aria-labelledby": heading.id }, el("form.stack", heading, controls));
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("cancel", (event) => controls.disabled && event.preventDefault());
  dialog.addEventListener("submit", async (event) => {
    event.preventDefault();
    fill(failure);
    controls.disabled = true;
    dialog.ariaBusy = "true";
    try {
      await onsubmit(dialog);
    } catch (error) {
      fill(failure, problem(error));
    }
    controls.disabled = false;
    dialog.ariaBusy = "false";
    submit.focus();
  });
  document.body.append(dialog);
  dialog.showModal();
  return Object.assign(dialog, { submit, cancel });
}
