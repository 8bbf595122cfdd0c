// The write that creates, edits or deletes a post, or takes one of those back.

import { nameOf } from "../widgets/post.js";
import { sameTags } from "../words.js";

export const isSame = (a, b) =>
  a && b
    ? ["title", "text", "private"].every((key) => a[key] === b[key]) && sameTags(a.tags, b.tags)
    : a === b;

/**
 * Put `post` in the place of `expected`, unless the store has something else by now. Null stands for no post.
 * `done` is given the stored post and whether the service's own answer arrived. `writes.js` has the rest.
 */
export function replacePost(session, { expected, post, isUndo, done, ...write }) {
  const { item } = expected ?? post;
  return session.writes.make({
    name: nameOf(post ?? expected),
    subject: item,
    send: async (signal) => [
      await session.post("replace", { item, expected, post, is_undo: isUndo }, signal),
      true,
    ],
    async ask(signal) {
      const found = await session.post("find", { item }, signal);
      // After a deletion, the link may lead to another of the user's posts.
      const isDone = post ? isSame(found, post) : found?.item !== item;
      return { isDone, answer: [found, false] };
    },
    done: (answer) => done(...answer),
    ...write,
  });
}
