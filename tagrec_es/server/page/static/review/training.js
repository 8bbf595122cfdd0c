// Offers to train a ranker on a user's own posts, if that is likely to give them better proposals.

import { button, el, fill } from "../dom.js";
import { sentence } from "../words.js";

/** Make the offer, which stays hidden unless the service advises it. */
export function trainingOffer(api, user) {
  const offer = el("p.note", { role: "status", hidden: true });
  const start = button("plain", "Train on my posts", async () => {
    fill(offer, "Training. This can take a minute, and you can go on meanwhile.");
    try {
      const { tags } = await api.call("train", { user });
      const isBetter = tags.after > tags.before;
      fill(offer, isBetter ? "The next proposals follow your own habits." : "Training found nothing better.");
    } catch (error) {
      fill(offer, sentence(error.message), " ", start);
    }
  });
  const advice = "Most of your tagged posts are private. Training on them may give you better proposals. ";
  api.call("should_train", { user }).then(
    (isAdvised) => {
      fill(offer, advice, start);
      offer.hidden = !isAdvised;
    },
    () => {}, // The review reports a service that does not answer.
  );
  return offer;
}
