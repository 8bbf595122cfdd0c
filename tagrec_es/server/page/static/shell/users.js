// Lets the owner choose which user to act as.

import { el, field } from "../dom.js";
import { openDialog } from "../widgets/dialog.js";
import { userNameInput } from "../widgets/user-name.js";
import { short } from "../words.js";

/** Make a list of the users with the most posts. Its last entry asks for any other name. */
export function userPicker(users, user, actions) {
  const names = [...new Set([...users.map((info) => info.user), user])];
  const select = el(
    "select",
    names.map((name) => el("option", short(name))),
    el("option", "Another user…"),
  );
  select.selectedIndex = names.indexOf(user);
  select.addEventListener("change", () => {
    const chosen = names[select.selectedIndex];
    if (chosen !== undefined) return actions.actAs(chosen, ".user select");
    select.selectedIndex = names.indexOf(user);
    openUserDialog(actions);
  });
  return el("div.user", field("Acting as", select));
}

export function openUserDialog(actions) {
  const name = userNameInput();
  const dialog = openDialog({
    title: "Act as a user",
    body: field("User name", name, "A name that has no posts yet starts a new user."),
    action: "Continue",
    onsubmit() {
      dialog.close();
      actions.actAs(name.value.trim(), ".user select");
    },
  });
}
