// Shows how far a review has come, and what is left to do at its end.

import { button, el } from "../dom.js";
import { count, number } from "../words.js";

export function progress({ tagged, unconfirmed, skipped, waiting }) {
  const done = tagged + unconfirmed + skipped;
  const total = done + waiting;
  const open = unconfirmed > 0 && el("span.unconfirmed", `${number(unconfirmed)} waiting for the store, `);
  const position = waiting
    ? `Post ${number(done + 1)} of ${number(total)}`
    : `${count(total, "post")} reviewed`;
  return (
    total > 0 && [
      el("strong", position),
      el("span.hint", open, `${number(tagged)} tagged, ${number(skipped)} skipped`),
      el("progress", { max: total, value: done, "aria-label": "Posts reviewed" }),
    ]
  );
}

/** Make what stands in for a post when none is waiting. `revisit` queues the skipped posts again. */
export function ending({ tagged, unconfirmed, skipped }, revisit) {
  const box = (heading, advice, action) => el("div.ending", el("h2", heading), el("p", advice), action);
  if (unconfirmed) return box("That was the last post", "The last tags are on their way to the store.");
  if (skipped) {
    const action = button("primary", `Review ${count(skipped, "skipped post")}`, revisit);
    return box("That was the last post", "The posts that you skipped may get better proposals now.", action);
  }
  if (tagged)
    return box("Every post has tags", "Choose Download to take the tags back to where the posts came from.");
  return box("Nothing to review", "This user has no untagged posts.");
}
