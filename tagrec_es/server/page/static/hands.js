// Keeps a hand that presses twice from doing two things.
//
// A button often changes the screen, so the second half of a double click or tap would land on something that
// the person has not seen. That half is ignored, and so is an Enter that is held down on a button.

const SOON = 500;
const isTouch = matchMedia("(pointer: coarse)");

export function ignoreSecondPresses() {
  let first = null;
  let isSecond = false;

  function onmousedown(event) {
    const control = event.target.closest("button, [role=option]");
    const press = { control, x: event.clientX, y: event.clientY, time: performance.now() };
    const isNear = first && Math.hypot(press.x - first.x, press.y - first.y) < (isTouch.matches ? 24 : 5);
    // A mouse counts its own double clicks. Some phones do not count taps.
    const isQuick =
      isNear && press.time - first.time < SOON && (isTouch.matches || control !== first.control);
    isSecond = isQuick || (isNear && event.detail === 2);
    if (isSecond) event.preventDefault();
    else first = control && press;
  }

  function onclick(event) {
    if (!isSecond || !event.detail) return;
    event.preventDefault();
    event.stopPropagation();
  }

  function onkeydown(event) {
    first = null;
    if (event.repeat && event.key === "Enter" && event.target.closest("button")) event.preventDefault();
  }

  addEventListener("mousedown", onmousedown, true);
  addEventListener("click", onclick, true);
  addEventListener("keydown", onkeydown, true);
}

/** Move the focus to a text field, unless that would open a phone's keyboard. Return whether it moved. */
export function offerTyping(input) {
  if (!isTouch.matches) input.focus({ preventScroll: true });
  return !isTouch.matches;
}
