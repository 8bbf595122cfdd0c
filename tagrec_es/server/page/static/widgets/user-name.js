// A field for a user's name. Its callers trim the value, so a name of spaces alone is refused.

import { el } from "../dom.js";

export function userNameInput(value = "") {
  const input = el("input", { value, required: true, maxlength: 2000, dir: "auto", autocapitalize: "none" });
  input.addEventListener("input", () => input.setCustomValidity(input.value.trim() ? "" : "Type a name."));
  return input;
}
