// Turns the keys that are pressed on the Review screen into its actions.
//
// No letter is a shortcut, so a person can always just type a tag.

const ARROWS = { ArrowRight: "skip", ArrowLeft: "undo" };

/** Call the function in `actions` that a key stands for, if there is one. */
export function handleKey(event, actions) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (document.querySelector("dialog") || event.target.closest("select")) return;
  const { key } = event;
  const run = (action) => {
    event.preventDefault();
    // A key that is held down may skip many posts, but writes only once.
    if (!event.repeat || key === "ArrowRight") action();
  };

  if (key === "Escape") return run(actions.stopEditing);
  if (key === "Enter") {
    // A link or button keeps its own Enter, except for the link to the screen that is already shown.
    if (!event.target.closest("a:not([aria-current]), button"))
      run(event.shiftKey ? actions.openLink : actions.accept);
    return;
  }
  if (event.target.role === "combobox") return;
  if (/^[1-9]$/.test(key)) return run(() => actions.toggle(key - 1));
  if (Object.hasOwn(ARROWS, key)) return run(actions[ARROWS[key]]);
  if (key === "+") return run(actions.edit);
  if (/^\p{L}$/u.test(key)) actions.edit();
}
