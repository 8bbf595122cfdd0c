// The options for a file that leaves something in doubt.

import { el, field } from "../dom.js";

const lines = (textarea) =>
  textarea.value
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** The library's messages name the command's flags. These fields stand for them on the page. */
const LABELS = {
  "--column": "Columns",
  "--date-order": "Order of dates",
  "--encoding": "Encoding",
  "--privacy": "Privacy rules",
  "--records": "Path to the records",
  "--tag-separator": "Tag separator",
  "--user": "Owner",
};

/** Reword a message of the library, so that it names the page's fields in place of the command's flags. */
export function withFieldNames(message) {
  const plain = message.replace(
    "leave out --user to keep the file's own users",
    "tick “Keep the file’s own users”",
  );
  return plain.replace(/(settle it with )?(--[a-z-]+)/g, (words, isAdvice, flag) => {
    if (!LABELS[flag]) return words;
    return isAdvice ? `set “${LABELS[flag]}” to` : `“${LABELS[flag]}”`;
  });
}

/** Open a `details` element if a reworded message names one of its fields. */
export function revealFieldNamedIn(message, details) {
  const labels = [...details.querySelectorAll("label")];
  if (labels.some(({ textContent }) => message.includes(`“${textContent}”`))) details.open = true;
}

export class ReadingOptions {
  #separator = el("input");
  #encoding = el("input");
  #dateOrder = el(
    "select",
    el("option", { value: "" }, "As the file shows"),
    el("option", "day-first"),
    el("option", "month-first"),
  );
  #records = el("input");
  #columns = el("textarea", { rows: 2 });
  #privacy = el("textarea", { rows: 2 });

  element = el(
    "details",
    el("summary", "More options"),
    el("div.stack", [
      field("Tag separator", this.#separator, "Type a character, or the word space or none."),
      field("Encoding", this.#encoding, "Type a name such as cp1251."),
      field("Order of dates", this.#dateOrder),
      field("Columns", this.#columns, "Put one on each line, such as item=Address."),
      field("Privacy rules", this.#privacy, "Put one on each line, such as private:draft=true."),
      field("Path to the records", this.#records, "Nested JSON may need a path such as data.posts."),
    ]),
  );

  /** Return the options as arguments of `read_posts`. */
  values() {
    const column = (line) => [line.split("=")[0].trim(), line.slice(line.indexOf("=") + 1).trim()];
    return {
      tag_separator: this.#separator.value || null,
      encoding: this.#encoding.value.trim() || null,
      date_order: this.#dateOrder.value || null,
      records: this.#records.value.trim() || null,
      columns: Object.fromEntries(lines(this.#columns).map(column)),
      privacy: lines(this.#privacy),
    };
  }
}
