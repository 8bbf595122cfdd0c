// Shows a suggested tag with its probability and its reasons.

import { el } from "../dom.js";
import { privateMark } from "../private-tags.js";
import { percent } from "../words.js";
import { reasons } from "./post.js";

export const isNewTag = ({ reasons }) => reasons.some(({ kind }) => kind === "new-tag");

/** A tag that the person has ticked earlier may have no score. */
export function suggestionParts(suggestion, isPrivate) {
  const { tag, score } = suggestion;
  const chance = el(
    "span.score",
    { title: "The estimated chance that this user gives the tag" },
    percent(score),
  );
  chance.style.setProperty("--share", score);
  const marks = [isPrivate && privateMark(), isNewTag(suggestion) && el("span.new", "new")];
  const name = el("span.marked", el("bdi.name", tag), marks);
  return [el("span.suggested", name, " ", reasons(suggestion)), score !== undefined && chance];
}
