// Says what will become of a file's records, or what has become of them.

import { el } from "../dom.js";
import { count, number, quoted } from "../words.js";
import { withFieldNames } from "./options.js";

/** Describe a dry run, for a load of only the new posts or else of all of them. */
export function describePlan(result, fileName, onlyNew) {
  const { hidden, published } = result;
  const plan = onlyNew && { replaced: 0, private: result.private_if_only_new };
  const hiding = `This file would make ${count(hidden, "stored post")} more private.`;
  const publishing = `This will publish what is private today in ${count(published, "stored post")}.`;
  const found = el("strong", `Found ${count(result.posts, "post")}`);
  return describe({ ...result, ...plan }, [
    el("p", found, " in ", quoted(fileName), ". Nothing is stored yet."),
    onlyNew && hidden > 0 && el("p.note", hiding, " That happens only if you load every post."),
    !onlyNew && published > 0 && el("p.problem", publishing),
    result.has_vocabulary && el("p.note", "The file’s list of tags will become the store’s vocabulary."),
  ]);
}

export function describeLoaded(result, fileName) {
  const { added, replaced, untagged, user } = result;
  return describe(result, [
    el("p", el("strong", `Loaded ${count(added + replaced, "post")}`), " from ", quoted(fileName), "."),
    result.has_vocabulary && el("p.note", "The file’s list of tags is now the store’s vocabulary."),
    untagged > 0 && el("p", quoted(user), ` has ${count(untagged, "post")} without tags.`),
  ]);
}

function describe(result, opening) {
  const { posts, added, replaced, merged, rejected, warnings, unread } = result;
  const unchanged = posts - added - replaced;
  const skipped = Object.entries(result.skipped).map(([kind, records]) => `${kind} (${number(records)})`);
  return el("div.preview.stack", [
    opening,
    figures({ new: added, replaced, unchanged, private: result.private, public: posts - result.private }),
    result.users > 1 && el("p", `The posts belong to ${count(result.users, "user")}.`),
    result.changed_meanwhile > 0 &&
      el("p.note", `The load left ${count(result.changed_meanwhile, "post")} alone that changed meanwhile.`),
    result.reactions > 0 &&
      el("p", `The file also has ${count(result.reactions, "reaction")} (likes, views or hidden items).`),
    merged > 0 &&
      el("p.hint", `The file has ${count(merged, "repeated record")}. Repeats are joined into one post.`),
    skipped.length > 0 && el("p.hint", `These are not posts, and are skipped: ${skipped.join("; ")}.`),
    unread.length > 0 && el("p.hint", `These fields are not read: ${unread.join(", ")}.`),
    notices(`${count(rejected.count, "record")} rejected`, rejected, { open: true }),
    notices(count(warnings.count, "warning"), warnings, { open: false }),
  ]);
}

function figures(valuesByLabel) {
  const figure = ([label, value]) => el("div", el("dt", label), el("dd", number(value)));
  return el("dl.facts", Object.entries(valuesByLabel).map(figure));
}

function notices(summary, { count: total, first }, attributes) {
  const rows = first.map((text) => el("li", withFieldNames(text)));
  const rest = total > first.length && el("li", `There are ${number(total - first.length)} more.`);
  const list = el("ul.notices", { tabindex: 0 }, rows, rest);
  return total > 0 && el("details", attributes, el("summary", summary), list);
}
