// Turns the keys that are pressed on the Review screen into its actions.
//
// No key that writes a character is a shortcut, so a person can always just type a tag.

const ARROWS = { ArrowRight: "skip", ArrowLeft: "undo", ArrowDown: "next", ArrowUp: "previous" };

/** Call the function in `actions` that a key stands for, if there is one. */
export function handleKey(event, actions) {
  if (event.isComposing || document.querySelector("dialog")) return;
  const { key, target } = event;
  // A key that writes has a name of one character, or begins an accent or a composition. Space begins no tag.
  const writes = /^(\S|Dead|Process)$/u.test(key);
  const isCommand = event.metaKey || (event.ctrlKey && !event.altKey);
  if (writes && (!isCommand || key === "v")) return actions.type();
  if (isCommand || event.altKey || target.closest("select")) return;
  const run = (action) => {
    event.preventDefault();
    // A key that is held down may move on many times, but writes only once.
    if (!event.repeat || (key !== "Enter" && key !== "ArrowLeft")) action();
  };
  // A link or button keeps its own Enter, except for the link to the screen that is already shown.
  if (key === "Enter" && !target.closest("a:not([aria-current]), button"))
    run(event.shiftKey ? actions.openLink : actions.accept);
  else if (Object.hasOwn(ARROWS, key) && !(target.role === "combobox" && target.value.trim()))
    run(actions[ARROWS[key]]);
}

/** Return whether a key writes a character that no field or dialog takes. */
export const isTyped = ({ key, target, metaKey, ctrlKey }) =>
  [...key].length === 1 && !metaKey && !ctrlKey && !target.closest("input, textarea, select, dialog");
