// Puts numbers, dates and users' text into English sentences.

import { el } from "./dom.js";

const LONGEST_QUOTE = 80;
const MOST_QUOTED = 8;

export const number = (value) => value.toLocaleString("en");

export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

export const percent = (share) => `${Math.round(share * 100)}%`;

export const date = (time) => new Date(time).toLocaleDateString("en-GB", { dateStyle: "medium" });

/** Make a sentence of one of the library's phrases. A file's name at its start keeps its case. */
export function sentence(phrase) {
  return (
    phrase.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase()) + (/[.?!]$/.test(phrase) ? "" : ".")
  );
}

/** Cut a text to a length that fits in a sentence or a label. */
export function short(text) {
  const letters = [...text.slice(0, 2 * LONGEST_QUOTE + 2)];
  return letters.length > LONGEST_QUOTE ? `${letters.slice(0, LONGEST_QUOTE).join("")}…` : text;
}

/** Quote a user's text so that its writing direction cannot reorder the sentence around it. */
export const quoted = (text) => ["“", el("bdi", short(text)), "”"];

/** Quote the first few of some texts, and count the rest. */
export function quotedList(texts) {
  const first = texts.slice(0, MOST_QUOTED).map((text, index) => [index > 0 && ", ", quoted(text)]);
  return [first, texts.length > MOST_QUOTED && ` and ${number(texts.length - MOST_QUOTED)} more`];
}

/** Return the form by which the page tells whether a tag is already in a list. */
export const tagKey = (tag) =>
  // The way through upper case folds "ß" as the library does. It must spare the dotless "ı".
  tag.normalize("NFC").replace(/[^ı]+/g, (part) => part.toUpperCase().toLowerCase());

/** The separators that the library ignores. Those between two digits or at either end of a tag count. */
const SEPARATORS = /(?<=[^\s_\d-])[\s_-]+(?=[^\s_-])|(?<=\d)[\s_-]+(?=[^\s_\d-])/gu;

/** Return the form that a tag shares with those that differ only in case, spaces, "-" and "_". */
export const variantKey = (tag) => tagKey(tag).replace(SEPARATORS, "");

/** Return whether two lists have the same tags, in any order and case. */
export function sameTags(a, b) {
  const text = (tags) => JSON.stringify([...new Set(tags.map(tagKey))].sort());
  return text(a) === text(b);
}
