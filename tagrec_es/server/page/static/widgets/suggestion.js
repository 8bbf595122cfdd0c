// Shows a suggested tag with its probability and its reasons.

import { el } from "../dom.js";
import { privateMark } from "../private-tags.js";
import { percent } from "../words.js";
import { reasons } from "./post.js";

export function suggestionParts(suggestion, isPrivate) {
  const score = el(
    "span.score",
    { title: "The estimated chance that this user gives the tag" },
    percent(suggestion.score),
  );
  score.style.setProperty("--share", suggestion.score);
  const name = el("span.marked", el("bdi.name", suggestion.tag), isPrivate && privateMark());
  return [el("span.suggested", name, " ", reasons(suggestion)), score];
}
