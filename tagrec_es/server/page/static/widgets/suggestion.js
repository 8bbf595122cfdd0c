// Shows a suggested tag with its probability and its reasons.

import { el } from "../dom.js";
import { percent } from "../words.js";
import { reasons } from "./post.js";

export function suggestionParts(suggestion) {
  const score = el(
    "span.score",
    { title: "The estimated chance that this user gives the tag" },
    percent(suggestion.score),
  );
  score.style.setProperty("--share", suggestion.score);
  return [el("span.suggested", el("bdi.name", suggestion.tag), " ", reasons(suggestion)), score];
}
