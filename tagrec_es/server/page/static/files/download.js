// The dialog that downloads a user's posts.

import { choice, el, field, fill } from "../dom.js";
import { openDialog } from "../widgets/dialog.js";
import { quoted } from "../words.js";
import { describeCopy, describeNewFile } from "./download-report.js";
import { revealFieldNamedIn } from "./options.js";
import { copyOf, originalOf, saveFile, upload } from "./transfer.js";

const FORMATS = [
  {
    format: "original",
    name: "tagged.html",
    label: "Your bookmark HTML or BibTeX, with the new tags",
    hint: "For the manager that it came from. Folders, notes and unread marks stay as they were. Private tags are withheld.",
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

export function openDownloadDialog({ api, user, drafts, toast }) {
  const loaded = originalOf(api, user);
  const first = loaded ? "original" : "jsonl";
  const radios = FORMATS.map(({ format }) =>
    el("input", { type: "radio", name: "format", checked: format === first, autofocus: format === first }),
  );
  const chosen = () => FORMATS[radios.findIndex((radio) => radio.checked)];
  const file = el("input", { type: "file" });
  const separator = el("input", { value: loaded?.reading.tag_separator ?? "" });
  const encoding = el("input", { value: loaded?.reading.encoding ?? "" });
  const options = el("details", [
    el("summary", "More options"),
    el("div.stack", field("Tag separator", separator), field("Encoding", encoding)),
  ]);
  const fileHint = loaded && ["Leave this empty to use ", quoted(loaded.file.name), "."];
  const replace = el("input", { type: "checkbox" });
  const original = el("div.stack", [
    field("The export that you loaded", file, fileHint),
    choice(
      replace,
      "Carry renames and removals",
      "A tag that a post no longer has is taken out of the copy.",
    ),
    options,
  ]);
  const outcome = el("div", { role: "status" });

  async function onsubmit() {
    const { format, name } = chosen();
    const original = () => (file.files[0] ? copyOf(file.files[0]) : loaded?.file);
    const source = format === "original" ? await original() : null;
    if (source === undefined)
      throw new Error("Choose the bookmark HTML or BibTeX that these posts came from.");
    const { folder_tags, privacy } = (source && loaded?.reading) ?? {};
    const typed = { tag_separator: separator.value || null, encoding: encoding.value.trim() || null };
    const reading = { ...typed, folder_tags, privacy, replace: replace.checked };
    const sent = upload(api, "download", { user, format, ...reading }, source, "tagrec-es export --original");
    const { report, content } = await sent.catch((error) => {
      revealFieldNamedIn(error.message, options);
      throw error;
    });
    saveFile(content, /\.bib$/i.test(source?.name ?? "") ? "tagged.bib" : name);
    const description = source ? describeCopy(report, replace.checked) : describeNewFile(report);
    if (!description) return dialog.close();
    fill(outcome, description).scrollIntoView({ block: "nearest" });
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
    draft: drafts.open("download"),
    toast,
    onsubmit,
  });
  const update = () => {
    original.hidden = chosen().format !== "original";
    fill(outcome);
  };
  dialog.addEventListener("change", update);
  update();
}
