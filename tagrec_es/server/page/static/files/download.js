// The dialog that downloads a user's posts.

import { choice, el, field, fill } from "../dom.js";
import { openDialog } from "../widgets/dialog.js";
import { count, quoted } from "../words.js";
import { MAX_FILE_BYTES, originals } from "./load.js";
import { flagged } from "./options.js";

const FORMATS = [
  {
    format: "original",
    name: "tagged.html",
    label: "Your bookmark HTML, with the new tags added",
    hint: "For the manager that it came from. Folders, notes and unread marks stay as they were. No tag is taken away, so a renamed tag keeps its old name too. Private tags are not added.",
  },
  {
    format: "html",
    name: "bookmarks.html",
    label: "New bookmark HTML",
    hint: "For a manager or browser that does not have the links yet. It has no folders or unread marks, and a post with a private tag is marked private.",
  },
  { format: "csv", name: "posts.csv", label: "CSV", hint: "For spreadsheets and Raindrop." },
  {
    format: "jsonl",
    name: "posts.jsonl",
    label: "JSON Lines",
    hint: "For a backup or another store. It loses nothing.",
  },
];

export function openDownloadDialog(api, user) {
  const loaded = api.isSample ? undefined : originals.get(user);
  const first = loaded ? "original" : "jsonl";
  const radios = FORMATS.map(({ format }) =>
    el("input", { type: "radio", name: "format", checked: format === first, autofocus: format === first }),
  );
  const chosen = () => FORMATS[radios.findIndex((radio) => radio.checked)];
  const file = el("input", { type: "file" });
  const separator = el("input", { value: loaded?.reading.tag_separator ?? "" });
  const encoding = el("input", { value: loaded?.reading.encoding ?? "" });
  const original = el(
    "div.stack",
    field(
      "The export that you loaded",
      file,
      loaded && ["Leave this empty to use ", quoted(loaded.file.name), "."],
    ),
    el(
      "details",
      el("summary", "More options"),
      el(
        "div.stack",
        field(flagged("Tag separator", "--tag-separator"), separator),
        field(flagged("Encoding", "--encoding"), encoding),
      ),
    ),
  );
  const outcome = el("div", { role: "status" });

  async function onsubmit() {
    const { format, name } = chosen();
    const source = format === "original" ? (file.files[0] ?? loaded?.file) : null;
    if (source === undefined) throw new Error("choose the bookmark HTML that these posts came from");
    if (source?.size > MAX_FILE_BYTES)
      throw new Error("the page takes files of up to 64 MB. Use tagrec-es export --original");
    const values = {
      user,
      format,
      name: source?.name,
      tag_separator: separator.value || null,
      encoding: encoding.value.trim() || null,
    };
    const response = await api.sendFile("download", values, source);
    save(await response.blob(), name);
    const leftOut = Number(response.headers.get("Posts-Left-Out"));
    if (!leftOut) return dialog.close();
    fill(
      outcome,
      el(
        "p.note",
        `The file leaves out ${count(leftOut, "post")} with no web link. CSV and JSON Lines keep every post.`,
      ),
    );
    dialog.cancel.textContent = "Close";
  }

  const dialog = openDialog({
    title: ["Download the posts of ", quoted(user)],
    body: [
      el("p.hint", "The file includes private posts."),
      el(
        "div.choices",
        { role: "radiogroup", "aria-label": "Format" },
        FORMATS.map(({ label, hint }, index) => choice(radios[index], label, hint)),
      ),
      original,
      outcome,
    ],
    action: "Download",
    onsubmit,
  });
  const update = () => {
    original.hidden = chosen().format !== "original";
    fill(outcome);
  };
  dialog.addEventListener("change", update);
  update();
}

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
