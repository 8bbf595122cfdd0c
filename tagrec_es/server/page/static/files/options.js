// The options for a file that leaves something in doubt. Each is labelled with the command's flag,
// because the readers' messages name those.

import { el, field } from "../dom.js";

const lines = (textarea) =>
  textarea.value
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

export const flagged = (label, flag) => [label, " ", el("code", flag)];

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
      field(
        flagged("Tag separator", "--tag-separator"),
        this.#separator,
        "A character, or the word space or none.",
      ),
      field(flagged("Encoding", "--encoding"), this.#encoding, "For example, cp1251."),
      field(flagged("Order of dates", "--date-order"), this.#dateOrder),
      field(flagged("Columns", "--column"), this.#columns, "One on each line, such as item=Address."),
      field(
        flagged("Privacy rules", "--privacy"),
        this.#privacy,
        "One on each line, such as private:draft=true or harmless:scope.",
      ),
      field(
        flagged("Path to the records", "--records"),
        this.#records,
        "For nested JSON, such as data.posts.",
      ),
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

  revealIfNamedIn(message) {
    const flags = [...this.element.querySelectorAll("code")];
    if (flags.some((flag) => message.includes(flag.textContent))) this.element.open = true;
  }
}
