// Turns the keys that are pressed on the Review screen into its actions.

const LETTERS = { e: "edit", o: "openLink", s: "skip", u: "undo" };

/** Call the function in `actions` that a key stands for, if there is one. */
export function handleKey(event, actions) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (document.querySelector("dialog") || event.target.closest("select")) return;
  const key = event.key.toLowerCase();
  const run = (action) => {
    event.preventDefault();
    // A key that is held down may skip many posts, but writes only once.
    if (!event.repeat || key === "s") action();
  };

  if (key === "escape") return run(actions.stopEditing);
  if (key === "enter") {
    // A link or button keeps its own Enter, except for the link to the screen that is already shown.
    if (!event.target.closest("a:not([aria-current]), button")) run(actions.accept);
    return;
  }
  if (event.target.role === "combobox") return;
  if (/^[1-9]$/.test(key)) return run(() => actions.toggle(key - 1));
  if (Object.hasOwn(LETTERS, key)) return run(actions[LETTERS[key]]);
  // Any other letter begins a tag, so that the rest of the word is not taken for shortcuts.
  if (/^\p{L}$/u.test(key)) actions.edit();
}
