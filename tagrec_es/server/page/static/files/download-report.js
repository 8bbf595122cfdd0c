// Says what a downloaded file holds, and what it could not hold.

import { el } from "../dom.js";
import { count, quoted, quotedList } from "../words.js";

const CARRY = " Tick “Carry renames and removals” to take them out.";

/** Describe a copy of the user's own bookmark HTML or BibTeX. */
export function describeCopy(
  { noun, tagged, removed, kept, absent, withheld, respelt, left_alone },
  isReplacing,
) {
  const lacking = `Your export lacks ${count(absent, "stored post")}, and so does this copy.`;
  const withholding = `The copy withholds ${count(withheld.length, "private tag")}`;
  return el("div.preview.stack", [
    el("p", el("strong", `${count(tagged, noun)} gained tags.`)),
    removed.length > 0 && el("p", "The copy no longer has ", quotedList(removed), " where the posts do not."),
    kept.length > 0 &&
      el(
        "p.note",
        "The copy keeps tags that its posts no longer have: ",
        quotedList(kept),
        ".",
        !isReplacing && CARRY,
      ),
    absent > 0 && el("p", lacking, " To add links to a manager, download new bookmark HTML."),
    withheld.length > 0 &&
      el("p.note", withholding, ", which the manager could make public: ", quotedList(withheld), "."),
    respelt.length > 0 && el("ul.notices", { tabindex: 0 }, respelt.map(respelling)),
    left_alone.count > 0 && [
      el("p.note", `The copy leaves ${count(left_alone.count, noun)} unchanged:`),
      el(
        "ul.notices",
        { tabindex: 0 },
        left_alone.first.map((notice) => el("li", notice)),
      ),
    ],
  ]);
}

const respelling = ([tag, spelling]) =>
  el("li", quoted(tag), " is written as ", quoted(spelling), ", because it holds the file’s tag separator.");

/** Describe a file of any other format, or return false if it holds every post. */
export function describeNewFile({ absent }) {
  const leftOut = `The file leaves out ${count(absent, "post")} with no web link.`;
  return absent > 0 && el("p.note", leftOut, " CSV and JSON Lines keep every post.");
}
