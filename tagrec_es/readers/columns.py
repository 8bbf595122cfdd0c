"""Decide which column of a table, or key of a JSON object, holds which field of a post."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.readers.cleaning import work_item
from tagrec_es.readers.header import find_columns
from tagrec_es.readers.markup import text_of, without_styles
from tagrec_es.readers.producers import Producer, dotted, producer_of
from tagrec_es.readers.records import Entry, Options, Skipped, plain_name
from tagrec_es.readers.tag_lists import split_tags

# These are the plain names that each field goes by, likeliest first. `privacy` knows the names of the marks.
_NAMES = {
    "user": "user userid username userlogin login ownerid owneruserid",
    "item": "item url href link uri resolvedurl givenurl bookmarkurl linkurl address website "
    "itemid movieid resourceid resource contentid articleid documentid docid doi",
    "url": "",  # A column called `url` holds the item, unless there is one called `item`.
    "tags": "tags keywords labels taglist tagnames manualtags documenttags authorkeywords posttags hashtags",
    "tag": "tag tagname keyword label",
    "title": "title resolvedtitle giventitle pagetitle articletitle documenttitle posttitle itemtitle "
    "name headline",
    "text": "text description extended excerpt abstract abstractnote summary body content "
    "postcontent fulltext desc selection note notes comment comments",
    "time": "time timeadded dateadded addedat addedon adddate added savedat savedon saveddate datesaved "
    "saved createdat created creationdate datecreated createddate createdon createdtime timecreated "
    "postedat timestamp datetime date",
    "private_tags": "privatetags tagsprivate",
    "folder": "folder folders collection",
}
FIELDS = (*_NAMES, "private", "public")
KNOWN = {field: names.split() for field, names in _NAMES.items()}
LINKS = {*KNOWN["item"][1 : KNOWN["item"].index("itemid")], "articleurl"}
_TAG_NAMES = ("name", "tag", "label", "title")


class Columns:
    """Reads rows whose cells are in the order of `names`."""

    def __init__(self, names: Sequence[str], options: Options, producer: Producer | None = None) -> None:
        self.producer = producer = producer or producer_of(names)
        self._given = names
        self._plain = plain = [plain_name(name) for name in names]
        chosen = {field: plain_name(name) for field, name in options.columns.items()}
        self.missing = [
            options.columns[field] for field, name in chosen.items() if name not in plain and field in _NAMES
        ]
        self.positions = _positions(plain, options.columns, producer)
        item = plain[self.positions["item"][0]] if "item" in self.positions else None
        self._link = item in LINKS
        # A table with DOIs is a bibliography, as Zotero's CSV is.
        cited = {name.removeprefix("publication"): position for position, name in enumerate(plain)}
        if producer.cited:  # Web of Science has codes for names.
            cited |= {name: cited[code] for code, name in (("di", "doi"), ("py", "year")) if code in cited}
        self.cited = producer.cited or ("doi" in cited and (self._link or item == "doi"))
        self._work = {name: cited[name] for name in ("doi", "year", "issued") if self.cited and name in cited}
        used = {*self._work.values(), *(position for found in self.positions.values() for position in found)}
        harmless = set(map(plain_name, producer.harmless.split())) - set(chosen.values())
        self.others = [
            position for position, name in enumerate(plain) if position not in used and name not in harmless
        ]
        self._html = set(map(plain_name, producer.html.split()))
        self.own_names = item == "item" and "tag" not in self.positions
        self.separator = producer.separator if options.tag_separator is None else options.tag_separator

    def cells(self, field: str, row: Sequence[Any]) -> list[Any]:
        return [row[position] for position in self.positions.get(field, ())]

    def entry(self, line: int, row: Sequence[Any], folders: Sequence[str] = ()) -> Entry | Skipped:
        """Return one row as an entry. A cell of the wrong kind sets the entry's fault."""
        producer = self.producer
        values = dict(zip(self._plain, row, strict=True)) if producer.name or producer.signs else {}
        if kind := producer.skip(values):
            return Skipped(str(kind))
        entry = Entry(line, "", folders=folders, link=self._link, date_order=producer.date_order)
        entry.other = [(self._given[position], row[position]) for position in self.others]
        for field, positions in self.positions.items():
            for position in positions:
                try:
                    self._put(entry, field, position, row[position])
                except InputError as error:
                    entry.fault = entry.fault or str(error)
                    entry.private |= field in ("tags", "tag", "private_tags")  # A private tag may be lost.
        producer.finish(entry, values)
        if producer.hides_dotted:
            entry.private_tags = [*entry.private_tags, *dotted(entry.tags)]
        if self.cited:
            self._cite(entry, {name: str(row[position] or "") for name, position in self._work.items()})
        return entry

    def _cite(self, entry: Entry, work: Mapping[str, str]) -> None:
        entry.link = False
        if self.producer.cited:
            entry.title, entry.text = without_styles(entry.title), without_styles(entry.text)
        year = work.get("year") or work.get("issued", "")
        try:
            entry.item = work_item(work.get("doi", ""), entry.item.strip(), entry.title, year)
        except InputError as error:
            entry.fault = str(error)

    def _put(self, entry: Entry, field: str, position: int, value: object) -> None:
        name = self._given[position]
        match field:
            case "user" | "text" if isinstance(value, (list, dict)) and not (
                self.own_names and name == field
            ):
                entry.other = [*entry.other, (name, value)]  # This is an account, or a list of comments.
            case "user" | "item" | "title":
                setattr(entry, field, getattr(entry, field) or as_text(field, value))
            case "text":
                text = as_text(field, value)
                if self._plain[position] in self._html:  # A whole saved page may be over the limit.
                    text = text_of(text)[: max(0, checks.MAX_TEXT - len(entry.text) - 1)]
                if text and text != entry.text:
                    entry.text = f"{entry.text}\n{text}" if entry.text else text
            case "url" if isinstance(value, str | None):
                entry.url = entry.url or value or ""
            case "tags" | "private_tags":
                setattr(entry, field, [*getattr(entry, field), *self._tags(entry, field, value)])
            case "tag":
                tags = [value] if isinstance(value, str) else self._tags(entry, field, value)
                entry.tags = [*entry.tags, *tags]
            case "time" if not isinstance(value, (list, dict)):
                entry.time = entry.time or value
            case "folder" if isinstance(value, str):
                entry.folders = value.split("/")
            case _:
                entry.other = [*entry.other, (name, value)]
                if field == "time":  # An object is no date, and is reported as such.
                    entry.time = entry.time or value

    def _tags(self, entry: Entry, field: str, value: Any) -> list[str]:
        if isinstance(value, str):
            return split_tags(value, "," if self.separator is None else self.separator)
        if isinstance(value, dict) and not any(isinstance(value.get(key), str) for key in _TAG_NAMES):
            # Pocket's API has the tags as keys.
            value = [
                (details if isinstance(details, dict) else {"value": details}) | {"name": tag}
                for tag, details in value.items()
            ]
        tags = []
        for tag in value if isinstance(value, list) else [value]:
            key = next((key for key in _TAG_NAMES if key in tag), None) if isinstance(tag, dict) else None
            if tag != {}:  # Some versions of wallabag write every tag as an empty object.
                tags.append(as_text(f"each of {field}", tag[key] if key else tag))
            if key and (details := [pair for pair in tag.items() if pair[0] not in (*_TAG_NAMES, "slug")]):
                entry.tag_fields = [*entry.tag_fields[: checks.MAX_TAGS], (tags[-1], details)]
        return tags


def _positions(plain: Sequence[str], chosen: Mapping[str, str], producer: Producer) -> dict[str, list[int]]:
    """Return the columns of each field, given their plain names and the names that the caller has chosen."""
    declared = {field: list(map(plain_name, names.split())) for field, names in producer.columns.items()}
    positions = find_columns(plain, KNOWN | declared | ({"user": []} if producer.personal else {}), chosen)
    if "item" in positions and plain[positions["item"][0]] == "item":
        positions |= find_columns(plain, {"url": ["url"]}, chosen)
    for field in positions.keys() - {"text", "private_tags", *declared}:
        first = positions[field][0]
        positions[field] = (
            [at for at in positions[field] if plain[at] == plain[first]]
            if field in ("tag", "tags")
            else [first]
        )
    if hidden := [at for at, name in enumerate(plain) if name in KNOWN["private_tags"]]:
        # Naming another column does not make these tags public.
        positions["private_tags"] = sorted({*hidden, *positions.get("private_tags", ())})
    numbered = [index for index, name in enumerate(plain) if re.fullmatch(r"tags?\d+", name)]
    if "tags" in positions and "tag" not in chosen:
        positions.pop("tag", None)
    elif "tags" not in chosen and numbered:
        positions["tag"] = positions.get("tag", []) + numbered
    return positions


def as_text(what: str, value: object) -> str:
    """Return a cell as text. A whole number has no decimal point, and a null is empty."""
    if isinstance(value, str):
        return value
    if value is None or value is False or value != value:  # Only NaN differs from itself.
        return ""
    if isinstance(value, (int, float)) and value is not True:
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)
    raise InputError(f"{what} must be text, not {checks.shown(value)}")
