"""Which column of a table, or key of a JSON object, holds which field of a post."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import starmap
from typing import Any

from tagrec_es.errors import InputError
from tagrec_es.readers.markup import text_of
from tagrec_es.readers.privacy import hints_private, says_private
from tagrec_es.readers.producers import PINBOARD, dotted, producer_of
from tagrec_es.readers.records import Entry, Options, Skipped, shown
from tagrec_es.readers.tag_lists import split_tags
from tagrec_es.readers.works import work_item

# The names that each field goes by, likeliest first, in lower case and without punctuation.
_NAMES = {
    "user": "user userid username userlogin login ownerid owneruserid",
    "item": "item url href link uri resolvedurl givenurl bookmarkurl linkurl address website "
    "itemid movieid resourceid resource contentid articleid documentid docid doi",
    "tags": "tags keywords labels taglist tagnames manualtags documenttags authorkeywords",
    "tag": "tag tagname keyword label",
    "title": "title resolvedtitle giventitle pagetitle name headline",
    "text": "text description extended excerpt abstract abstractnote summary body desc selection "
    "note notes comment comments",
    "time": "time timeadded dateadded addedat addedon adddate added savedat savedon saveddate datesaved "
    "saved createdat created creationdate datecreated createddate createdon createdtime timecreated "
    "postedat timestamp datetime date",
    "private": "private isprivate privacy hidden ishidden secret",
    "public": "public ispublic shared isshared visibility",
    "private_tags": "privatetags tagsprivate",
    "folder": "folder folders collection",
    "status": "status state access",
}
FIELDS = tuple(field for field in _NAMES if field != "status")
_KNOWN = {field: names.split() for field, names in _NAMES.items()}
_LINKS = _KNOWN["item"][1 : _KNOWN["item"].index("itemid")]
_MANY = ("text", "private", "public", "status")  # Every column of these counts, not only the likeliest.


def plain_name(name: str) -> str:
    """What column names are compared by. A remark in brackets, as in `Time (UTC)`, does not count."""
    return re.sub(r"(?<=.)\((?!private\))[^()]*\)|[\W_]", "", name.casefold())


class Columns:
    """Reads rows whose cells are in the order of `names`."""

    def __init__(self, names: Sequence[str], options: Options) -> None:
        plain = [plain_name(name) for name in names]
        self.names = set(plain)
        self._producer = producer_of(self.names)
        chosen = {field: plain_name(name) for field, name in options.columns.items()}
        self.missing = [options.columns[field] for field, name in chosen.items() if name not in plain]
        if self._producer is PINBOARD:
            chosen.setdefault("title", "description")
        self.at = _places(plain, chosen)
        item = plain[self.at["item"][0]] if "item" in self.at else None
        self._link = item in _LINKS
        # A table with DOIs is a bibliography, as Zotero's CSV is.
        cited = {name.removeprefix("publication"): at for at, name in enumerate(plain)}
        is_work = "doi" in cited and (self._link or item == "doi")
        self._work = {name: cited[name] for name in ("doi", "year") if is_work and name in cited}
        used = {*self._work.values(), *(at for places in self.at.values() for at in places)}
        # Such as `Privat` or `Private bookmark`.
        self._unsure = [at for at, name in enumerate(plain) if "priv" in name and at not in used]
        self.unread = [
            name for at, name in enumerate(names) if plain[at] and at not in {*used, *self._unsure}
        ]
        self.own_names = item == "item" and "tag" not in self.at
        given = options.tag_separator
        self.separator = self._producer.separator if given is None else given

    def cells(self, field: str, row: Sequence[Any]) -> list[Any]:
        return [row[at] for at in self.at.get(field, ())]

    def hides(self, row: Sequence[Any]) -> bool:
        """Whether any cell clearly marks the row private."""
        marks = [
            (field, cell) for field in ("private", "public", "status") for cell in self.cells(field, row)
        ]
        return any(starmap(hints_private, marks + [("private", row[at]) for at in self._unsure]))

    def entry(self, line: int, row: Sequence[Any]) -> Entry | Skipped:
        """One row as an entry. Raises InputError for a cell of the wrong kind."""
        if self._producer.not_posts:
            return Skipped(self._producer.not_posts)
        entry = Entry(line, "", private=self.hides(row), link=self._link)
        for field, places in self.at.items():
            for at in places:
                self._put(entry, field, row[at])
        if self._producer.hides_dotted:
            entry.private_tags = dotted(entry.tags)
        if self._producer.html:
            entry.title, entry.text = text_of(entry.title), text_of(entry.text)
        if self._work:
            cited = {name: _text(name, row[at]) for name, at in self._work.items()}
            entry.item = work_item(cited["doi"], entry.item.strip(), entry.title, cited.get("year", ""))
            entry.link = False
        return entry

    def _put(self, entry: Entry, field: str, value: object) -> None:
        match field:
            case "user" | "text" if isinstance(value, (list, dict)) and not self.own_names:
                pass  # An API's account record, or its list of comments.
            case "user" | "item" | "title":
                setattr(entry, field, _text(field, value))
            case "text":
                if (text := _text(field, value)) and text != entry.text:
                    entry.text = f"{entry.text}\n{text}" if entry.text else text
            case "tags" | "private_tags":
                setattr(entry, field, [*getattr(entry, field), *self._tags(field, value)])
            case "tag":
                entry.tags = [*entry.tags, *([value] if isinstance(value, str) else self._tags(field, value))]
            case "time":
                if isinstance(value, bool) or not isinstance(value, (str, int, float, type(None))):
                    raise InputError(f"the time {shown(value)} is not a date")
                entry.time = value
            case "private" | "public":
                entry.private |= says_private(field, value)
            case "folder":
                entry.folders = value.split("/") if isinstance(value, str) else ()

    def _tags(self, field: str, value: object) -> list[str]:
        if isinstance(value, str):
            return split_tags(value, "," if self.separator is None else self.separator)
        if isinstance(value, dict):  # Pocket's API has the tags as keys.
            return list(value)
        tags = value if isinstance(value, list) else [value]
        return [_text(f"each of {field}", _tag_name(tag)) for tag in tags]


def _places(plain: Sequence[str], chosen: Mapping[str, str]) -> dict[str, list[int]]:
    """The columns of each field, given their plain names and those that the caller has chosen."""
    places: dict[str, list[int]] = {}
    for field, known in _KNOWN.items():
        wanted = [name for name in known if name not in chosen.values()]
        if field in chosen:
            # A column that marks posts private keeps doing so, whichever other one the caller names.
            wanted = [chosen[field], *wanted] if field in ("private", "public") else [chosen[field]]
        found = [at for name in wanted if name in plain for at, each in enumerate(plain) if each == name]
        if found:
            repeats = [at for at in found if plain[at] == plain[found[0]] and field in ("tag", "tags")]
            places[field] = found if field in _MANY else repeats or found[:1]
    # Beside a browser's guid, a keyword is a short cut for the address bar.
    if ("tags" in places or "guid" in plain) and "tag" not in chosen:
        places.pop("tag", None)
    elif "tags" not in chosen and (numbered := [at for at, name in enumerate(plain) if _is_numbered(name)]):
        places["tag"] = places.get("tag", []) + numbered
    return places


def _is_numbered(name: str) -> bool:
    return re.fullmatch(r"tags?\d+", name) is not None


def _tag_name(tag: object) -> object:
    if isinstance(tag, dict):
        return next((tag[key] for key in ("name", "tag", "label", "title") if key in tag), tag)
    return tag


def _text(what: str, value: object) -> str:
    if isinstance(value, str):
        return value
    if value is None or value is False or value != value:  # The last is NaN.
        return ""
    if isinstance(value, (int, float)) and value is not True:
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)
    raise InputError(f"{what} must be text, not {shown(value)}")
