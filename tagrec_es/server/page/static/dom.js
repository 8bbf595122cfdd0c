// Builds elements. A string always becomes a text node, so nobody's text can become markup.

/**
 * Make an element, such as `el("p.hint", {id: "a"}, "Text")`. The attributes may be left out.
 * An attribute named like `onclick` takes a listener, and one that is false or undefined is not set.
 */
export function el(selector, ...children) {
  const [name, ...classes] = selector.split(".");
  const element = document.createElement(name);
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false && value !== undefined) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replace an element's children. Lists are flattened, and false, null and undefined are left out. */
export function fill(element, ...children) {
  const nodes = children.flat(Infinity).filter((child) => child || child === 0);
  keepingFocus(element, () => element.replaceChildren(...nodes));
  return element;
}

const controlsIn = (element) => [...element.querySelectorAll("a[href], button, input, select, textarea")];

const keyOf = (control) => control.dataset.key ?? control.ariaLabel ?? control.getAttribute("href");

/**
 * Draw an element's content again, and leave the focus where it was. It goes to the control with the same
 * `data-key`, label or address, or else to the one that has taken its place, or else to the element.
 */
export function keepingFocus(element, draw) {
  const focused = document.activeElement;
  if (focused === element || !element.contains(focused)) return draw();
  const position = controlsIn(element).indexOf(focused);
  draw();
  if (document.activeElement !== document.body) return;
  const controls = controlsIn(element);
  const isSame = (control) => control === focused || (keyOf(focused) && keyOf(control) === keyOf(focused));
  const heir = controls.find(isSame) ?? controls[position] ?? controls.at(-1);
  if (!heir) element.tabIndex = -1;
  (heir ?? element).focus({ preventScroll: true });
}

/** Return a listener that marks an element as busy until `work` is over, and does nothing while it is. */
export function whileBusy(element, work) {
  return async () => {
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    await work();
    element.ariaBusy = "false";
  };
}

/** Make Enter in a field call `next`, in place of submitting the form. */
export function onEnter(input, next) {
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    next();
  });
}

/** Make a button. `classes` are joined by dots, as in "primary" or "quiet.small". */
export function button(classes, label, onclick, attributes = {}) {
  return el(`button.${classes}`, { type: "button", onclick, ...attributes }, label);
}

let lastId = 0;

export function newId() {
  return `id-${++lastId}`;
}

/** Put a label above a control, and a hint that describes it below. */
export function field(label, control, hint) {
  control.id = newId();
  const help = hint && el("p.hint", { id: newId() }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  return el("div.field", el("label", { for: control.id }, label), control, help);
}

/** Put a label, and a hint below it, beside a checkbox or a radio button. */
export function choice(control, label, hint) {
  return el("label.choice", control, el("span", el("span", label), hint && el("span.hint", hint)));
}

/** Make a card that is named by its heading. `tools` stand beside the heading. */
export function card(title, tools, ...children) {
  const heading = el("h2", { id: newId(), tabindex: -1 }, title);
  return el("section.card", { "aria-labelledby": heading.id }, el("div.card-head", heading, tools), children);
}
