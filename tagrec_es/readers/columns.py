"""Which column of a table, or key of a JSON object, holds which field of a post."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from tagrec_es.errors import InputError
from tagrec_es.readers.records import Entry, Options, shown
from tagrec_es.readers.tag_lists import SPACE, split_tags
from tagrec_es.readers.works import work_item

# The names that each field goes by, likeliest first, in lower case and without punctuation.
_NAMES = {
    "user": "user userid username userlogin login ownerid owneruserid",
    "item": "item url href link uri resolvedurl givenurl bookmarkurl linkurl address website "
    "itemid movieid resourceid resource contentid articleid documentid docid",
    "tags": "tags keywords labels taglist tagnames manualtags documenttags",
    "tag": "tag tagname keyword label",
    "title": "title resolvedtitle giventitle pagetitle name headline",
    "text": "text description extended excerpt abstract abstractnote summary body desc selection "
    "note notes comment comments",
    "time": "time timeadded dateadded addedat adddate added savedat saveddate datesaved saved createdat "
    "created creationdate datecreated createddate createdon createdtime timecreated postedat "
    "timestamp datetime date",
    "private": "private isprivate privacy hidden ishidden secret",
    "public": "public ispublic shared isshared visibility",
    "private_tags": "privatetags",
    "folder": "folder folders collection",
    "status": "status state access",
}
FIELDS = tuple(field for field in _NAMES if field != "status")
_KNOWN = {field: names.split() for field, names in _NAMES.items()}
_LINKS = _KNOWN["item"][1 : _KNOWN["item"].index("itemid")]
_MANY = ("text", "private", "public", "status")  # Every column of these counts, not only the likeliest.

_PRIVATE_WORDS = {"private", "hidden", "secret", "unlisted", "friends", "draft"}
_YES = {"1", "1.0", "true", "t", "yes", "y", "on", "x", "ja", "oui", "wahr", "vrai", "verdadero"}
_NO = {
    "0",
    "0.0",
    "false",
    "f",
    "no",
    "n",
    "off",
    "nein",
    "non",
    "falsch",
    "faux",
    "falso",
    "",
    "none",
    "null",
}


def plain_name(name: str) -> str:
    """What column names are compared by. A remark in brackets, as in `Time (UTC)`, does not count."""
    return re.sub(r"(?<=.)\([^()]*\)|[\W_]", "", name.casefold())


class Columns:
    """Reads rows whose cells are in the order of `names`."""

    def __init__(self, names: Sequence[str], options: Options) -> None:
        plain = [plain_name(name) for name in names]
        self.names = set(plain)
        chosen = {field: plain_name(name) for field, name in options.columns.items()}
        self.missing = [options.columns[field] for field, name in chosen.items() if name not in plain]
        self._pinboard = (
            "href" in plain and "title" not in plain and bool(self.names & {"description", "extended"})
        )
        if self._pinboard:
            chosen.setdefault("title", "description")
        self.at: dict[str, list[int]] = {}
        for field, known in _KNOWN.items():
            # A column that marks posts private keeps doing so, whichever other one the caller names.
            usual = [name for name in known if name not in chosen.values()]
            wanted = (
                usual if field not in chosen else [chosen[field], *usual * (field in ("private", "public"))]
            )
            found = [
                at for name in wanted if name in self.names for at, each in enumerate(plain) if each == name
            ]
            if found:
                repeats = [at for at in found if plain[at] == plain[found[0]] and field in ("tag", "tags")]
                self.at[field] = found if field in _MANY else repeats or found[:1]
        # Beside a browser's guid, a keyword is a short cut for the address bar.
        if ("tags" in self.at or "guid" in self.names) and "tag" not in chosen:
            self.at.pop("tag", None)
        elif "tags" not in chosen and (
            numbered := [at for at, name in enumerate(plain) if _is_numbered(name)]
        ):
            self.at["tag"] = self.at.get("tag", []) + numbered
        item = plain[self.at["item"][0]] if "item" in self.at else None
        self._link = item in _LINKS
        cited = {name.removeprefix("publication"): at for at, name in enumerate(plain)}
        self._work = cited if self._link and "doi" in cited else None  # A bibliography, as Zotero's CSV is.
        self.own_names = item == "item" and "tag" not in self.at
        self.separator = options.tag_separator
        if self.separator is None:
            self.separator = self._producer_separator()

    def _producer_separator(self) -> str | None:
        if self._pinboard or {"shorturl", "private"} <= self.names:  # The second is Shaarli.
            return SPACE
        if {"timeadded", "status"} <= self.names:  # Pocket
            return "|"
        if "manualtags" in self.names:  # Zotero
            return ";"
        if {"excerpt", "cover"} <= self.names or self.names & {
            "privatetags",
            "guid",
        }:  # Raindrop, we, Firefox
            return ","
        return None

    def cells(self, field: str, row: Sequence[Any]) -> list[Any]:
        return [row[at] for at in self.at.get(field, ())]

    def entry(self, line: int, row: Sequence[Any]) -> Entry:
        """One row as an entry. Raises InputError for a cell of the wrong kind."""
        entry = Entry(line, "", link=self._link)
        for field, places in self.at.items():
            for at in places:
                self._put(entry, field, row[at])
        if self._pinboard:
            entry.private_tags = dotted(entry.tags)
        if self._work:
            doi, year = (
                _text(name, row[self._work[name]]) if name in self._work else "" for name in ("doi", "year")
            )
            entry.item = work_item(doi, entry.item.strip(), entry.title, year)
            entry.link = False
        return entry

    def _put(self, entry: Entry, field: str, value: object) -> None:
        match field:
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
            case "status":  # It may be about anything, such as being read, so only these words count.
                entry.private |= str(value).strip().casefold() in _PRIVATE_WORDS
            case "folder":
                entry.folders = value.split("/") if isinstance(value, str) else ()

    def _tags(self, field: str, value: object) -> list[str]:
        if isinstance(value, str):
            return split_tags(value, "," if self.separator is None else self.separator)
        if isinstance(value, dict):  # Pocket's API has the tags as keys.
            return list(value)
        tags = value if isinstance(value, list) else [value]
        return [_text(f"each of {field}", _tag_name(tag)) for tag in tags]


def dotted(tags: Sequence[str]) -> list[str]:
    """The tags that Pinboard and Shaarli show to their owner alone."""
    return [tag for tag in tags if tag.lstrip().startswith(".")]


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


def says_private(field: str, value: object) -> bool:
    """Whether a `private` or `public` field makes its post private. An empty one is a no."""
    word = str(value).strip().casefold()
    if word in _PRIVATE_WORDS or word in ("public", "shared"):
        return word in _PRIVATE_WORDS
    if word in _YES or word in _NO:
        return (word in _YES) == (field == "private")
    raise InputError(f"{shown(value)} does not say whether the post is {field}; write yes or no")
