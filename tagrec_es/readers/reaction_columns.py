"""Decide which column or key holds which field of a reaction, and tell reactions from posts."""

from __future__ import annotations

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from tagrec_es.checks import shown
from tagrec_es.errors import InputError
from tagrec_es.reaction import KINDS, Kind
from tagrec_es.readers.columns import KNOWN, LINKS, Columns, as_text
from tagrec_es.readers.header import find_columns
from tagrec_es.readers.producers import Producer
from tagrec_es.readers.records import Entry, FileError, Options, Skipped, plain_name

# These are the plain names that each field goes by, likeliest first. A post's names come before them.
_NAMES = {
    "user": "uid visitorid customerid memberid reviewerid",
    "item": "postid storyid questionid productid artistid trackid songid videoid bookid gameid isbn asin "
    "movie product artist track song",
    "kind": "kind reaction reactiontype feedbacktype eventtype interactiontype actiontype activitytype "
    "behaviortype votetype votetypeid eventname event interaction action activity behavior behaviour type",
    "weight": "weight plays playcount listens listencount views viewcount clicks count",
    "rating": "rating ratings userrating myrating bookrating stars overall score vote liked",
    "time": "likedat viewedat playedat ratedat eventtime ts",
}
_KNOWN = {field: [*KNOWN.get(field, ()), *names.split()] for field, names in _NAMES.items()}
REACTION_FIELDS = (*_NAMES, "private", "public")

_KIND_NAMES: dict[Kind, str] = {
    "like": "like likes liked favorite favourite star upvote",
    "view": "view views viewed pageview read seen visit click play watch listen",
    "dismiss": "dismiss dismissal dismissed notinterested",
}
KINDS_BY_NAME = {name: kind for kind, names in _KIND_NAMES.items() for name in names.split()}
"""The kind that each plain name in a column of kinds stands for."""

_MEASURES = ("rating", "weight", "plays", "playcount", "liked", "vote", "likedat", "viewedat")
_POSTS = Skipped("posts, which `tagrec-es ingest` reads")


def columns_of(
    file: str, names: Sequence[str], options: Options, producer: Producer | None = None
) -> Columns:
    """Return the columns of a file's posts or reactions, whichever are being read."""
    if options.noun == "reaction":
        return _ReactionColumns(file, names, options)
    return _PostColumns(file, names, options, producer)


class _ReactionColumns(Columns):
    """Reads rows that are reactions. The caller's empty name for a field says that no column holds it."""

    def __init__(self, file: str, names: Sequence[str], options: Options) -> None:
        plain = [plain_name(name) for name in names]
        found = find_columns(names, _KNOWN, options.columns)
        self.positions = {field: positions[:1] for field, positions in found.items()}
        self.missing = [
            name for field in _KNOWN if (name := options.columns.get(field)) and field not in found
        ]
        fields = [found.get(field, [-1])[0] for field in _KNOWN]
        self.others = [position for position in range(len(names)) if position not in fields]
        item = plain[found["item"][0]] if "item" in found else None
        self.own_names, self._link = item == "item", item in LINKS
        self.producer, self.cited, self.separator = Producer(personal=False), False, ""
        self._file, self._given, self._fields = file, names, itemgetter(*fields)
        self._items = [] if self.own_names else [names[position] for position in found.get("item", ())]
        self._are_posts = "privatetags" in plain  # Every post that `export` writes has this field.

    def entry(self, line: int, row: Sequence[Any], folders: Sequence[str] = ()) -> Entry | Skipped:
        if self._are_posts:
            return _POSTS
        if len(self._items) > 1:
            names = " or ".join(map(shown, self._items))
            reason = f"the item could be in {names}; say which with --column item=NAME"
            raise FileError(self._file, line, reason)
        user, item, kind, weight, rating, time = self._fields([*row, None])
        entry = Entry(line, "", time=time, link=self._link, kind=kind, weight=weight, rating=rating)
        # A spreadsheet may save empty columns after the last.
        entry.other = [(self._given[at], row[at]) for at in self.others if self._given[at] or row[at]]
        try:
            entry.item = as_text("item", item)
            entry.user = as_text("user", user) if "user" in self.positions else None
        except InputError as error:
            entry.fault = str(error)
        return entry


class _PostColumns(Columns):
    """Refuses a file that plainly holds reactions, whose rows would replace real posts with untagged ones."""

    def __init__(self, file: str, names: Sequence[str], options: Options, producer: Producer | None) -> None:
        super().__init__(names, options, producer)
        fields = self.positions.keys()
        unread = () if self.producer.name or fields & {"tags", "tag"} else self.others
        is_bare = "user" in fields and not fields & {"title", "text"}
        self._file = file
        self._measures = [at for at in unread if is_bare and self._plain[at] in _MEASURES]
        self._kinds = [at for at in unread if self._plain[at] in _KNOWN["kind"]]
        # A list of links with their titles may call one "read" or a "favorite".
        self._kind_names = KINDS if "title" in fields else KINDS_BY_NAME

    def entry(self, line: int, row: Sequence[Any], folders: Sequence[str] = ()) -> Entry | Skipped:
        for at in self._measures or self._kinds:
            if self._measures or plain_name(str(row[at])) in self._kind_names:
                sign = f"{shown(self._given[at])} is {shown(row[at])}, and there are no tags"
                reason = (
                    f"it holds reactions, not posts ({sign}); `tagrec-es react` or read_reactions reads it"
                )
                raise FileError(self._file, line, reason)
        return super().entry(line, row, folders)
