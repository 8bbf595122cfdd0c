// A modal form with one action.

import { button, el, fill, newId } from "../dom.js";
import { problem } from "./region.js";

/**
 * Open a dialog. While `onsubmit` runs, the dialog cannot be edited. If that throws, the dialog shows why.
 * A `draft` keeps the text fields until the person closes the dialog.
 *
 * The dialog has its action's button as `submit` and the other as `cancel`. Its `say` shows a message, which
 * goes to `toast` if the dialog has been closed.
 */
export function openDialog({ title, body, action, onsubmit, draft, toast }) {
  const heading = el("h2", { id: newId() }, title);
  const messages = el("div", { role: "status" });
  const submit = el("button.primary", action);
  const cancel = button("plain", "Cancel", () => dialog.close());
  const controls = el("fieldset.stack", body);
  const form = el("form.stack", heading, controls, messages, el("div.actions", cancel, submit));
  const dialog = el("dialog", { "aria-labelledby": heading.id }, form);
  const say = (message) => {
    if (!dialog.open) return toast?.show(message);
    fill(messages, message).scrollIntoView({ block: "nearest" });
  };
  const setBusy = (isBusy) => {
    controls.disabled = isBusy;
    dialog.ariaBusy = submit.ariaDisabled = String(isBusy);
  };
  const texts = controls.querySelectorAll("input:not([type]), textarea");
  texts.forEach((input, position) => draft?.bind(position, input));
  dialog.addEventListener("close", () => {
    draft?.clear();
    dialog.remove();
  });
  dialog.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (controls.disabled) return;
    say(null);
    submit.focus();
    setBusy(true);
    cancel.textContent = "Close"; // What has been sent cannot be cancelled.
    try {
      await onsubmit();
    } catch (error) {
      say(problem(error));
    }
    setBusy(false);
  });
  document.body.append(dialog);
  dialog.showModal();
  return Object.assign(dialog, { submit, cancel, say });
}

/** Take the open dialogs off the page, and return a function that brings them back as they were. */
export function setDialogsAside() {
  const dialogs = [...document.querySelectorAll("dialog")];
  for (const dialog of dialogs) dialog.remove();
  return () => {
    for (const dialog of dialogs.filter(({ open }) => open)) {
      dialog.removeAttribute("open");
      document.body.appendChild(dialog).showModal();
    }
  };
}
