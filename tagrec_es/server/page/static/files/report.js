// Says what became of a file's records, or what will.

import { el } from "../dom.js";
import { count, number, quoted } from "../words.js";

export function describeReading(result, isStored) {
  const { posts, added, replaced, unchanged, rejected, warnings } = result;
  const fact = (value, label) => el("div", el("dt", label), el("dd", number(value)));
  const skipped = Object.entries(result.skipped).map(([kind, records]) => `${kind}: ${number(records)}`);
  return el(
    "div.preview.stack",
    el(
      "p",
      el("strong", `${isStored ? "Loaded" : "Found"} ${count(posts, "post")}`),
      ` in ${result.formats.join(", ")}.`,
      !isStored && " Nothing is stored yet.",
    ),
    el(
      "dl.facts",
      fact(added, "new"),
      fact(unchanged, "unchanged"),
      fact(result.private, "private"),
      fact(posts - result.private, "public"),
    ),
    replaced > 0 &&
      el(
        "p.note",
        `The file’s version ${isStored ? "replaced" : "will replace"} ${count(replaced, "stored post")}, including any tags given since the export.`,
      ),
    result.untagged > 0 &&
      el(
        "p",
        count(result.untagged, "post"),
        " by ",
        quoted(result.user),
        result.untagged === 1 ? " has no tags." : " have no tags.",
      ),
    result.has_vocabulary &&
      el("p.note", `The file’s list of tags ${isStored ? "is now" : "will become"} the store’s vocabulary.`),
    result.dismissals > 0 && el("p", `The file also has ${count(result.dismissals, "hidden item")}.`),
    result.merged > 0 &&
      el("p.hint", `Merged with another record of the same post: ${number(result.merged)}.`),
    skipped.length > 0 && el("p.hint", `Skipped ${skipped.join("; ")}.`),
    result.unread.length > 0 && el("p.hint", `Fields not read: ${result.unread.join(", ")}.`),
    notices(`${count(rejected.count, "record")} rejected`, rejected, true),
    notices(count(warnings.count, "warning"), warnings, false),
  );
}

function notices(summary, { count: total, first }, open) {
  const rest = total > first.length && el("li", `There are ${number(total - first.length)} more.`);
  return (
    total > 0 &&
    el(
      "details",
      { open },
      el("summary", summary),
      el(
        "ul.notices",
        { tabindex: 0 },
        first.map((text) => el("li", text)),
        rest,
      ),
    )
  );
}
