"""`read_reactions`, which reads likes, views and dismissals from tables and JSON."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any, Literal

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.reaction import KINDS, ImportedReaction, Kind, Reaction
from tagrec_es.readers.base_reading import BaseReading
from tagrec_es.readers.cleaning import check_decoded, identity
from tagrec_es.readers.files import File
from tagrec_es.readers.formats import Part
from tagrec_es.readers.privacy_words import as_word, yes_or_no
from tagrec_es.readers.reaction_columns import KINDS_BY_NAME, REACTION_FIELDS
from tagrec_es.readers.reaction_spool import ReactionSpool
from tagrec_es.readers.records import (
    DateOrder,
    Entry,
    FileError,
    Notice,
    Options,
    Rejected,
    Skipped,
    plain_name,
)
from tagrec_es.readers.resolving import EntryResolver
from tagrec_es.readers.sources import Source

Meaning = Kind | Literal["skip"]

_ASK_FOR_KIND = (
    "it does not say what kind of reaction it holds; give --kind like (public), --kind view (private) or "
    "--kind dismiss, or name the column with --column kind=NAME"
)
_ASK_FOR_RATING = (
    "it holds ratings; say which are likes with --min-rating, as in --min-rating 4 or min_rating=4"
)
_UNRATED = Skipped("records without a rating")
# Before exactly three digits, a comma may also separate thousands.
_DECIMAL_COMMA = re.compile(r"-?(?:0,\d+|\d+,(?!\d{3}$)\d+)")
_THOUSANDS_POINT = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_WORDS = {"": None, "yes": 1.0, "no": 0.0}


@dataclass(frozen=True, slots=True)
class _Choices:
    """What the caller has said about the records, which `read_reactions` describes."""

    kind: Kind | None
    meanings: Mapping[str, Meaning]
    min_rating: float | None
    private: bool

    def kind_of(self, entry: Entry, file: File) -> Kind | Skipped:
        """Return the kind of an entry's reaction, or raise `InputError` if that is not known."""
        kind, is_named = self.kind, entry.kind is not None
        if is_named:
            name = str(entry.kind).strip()
            if not (meaning := self.meanings.get(plain_name(name) or name)):
                raise InputError(
                    f"the kind {checks.shown(name)} is not known; say what it means with "
                    f"--kind '{name[:60]}=KIND', where KIND is like, view, dismiss or skip"
                    if name
                    else "its kind is empty"
                )
            if meaning == "skip":
                return Skipped(f"records of the kind {checks.shown(plain_name(name) or name)}")
            if meaning != "like":
                return meaning
            kind = meaning
        if self.min_rating is None:
            if kind in (None, "like") and entry.rating not in (None, ""):
                raise FileError(file.name, entry.line, _ASK_FOR_RATING)
            if kind is None:
                raise FileError(file.name, entry.line, _ASK_FOR_KIND)
        elif (rating := _number("rating", entry.rating)) is None:
            return "like" if is_named else _UNRATED
        elif rating < self.min_rating:
            return Skipped(f"ratings below {self.min_rating:g}")
        return kind or "like"


class ReactionReading(BaseReading[Reaction]):
    """The reactions of some sources, as `read_reactions` returns them. `BaseReading` has the attributes."""

    def __init__(self, sources: Sequence[Source], options: Options, choices: _Choices) -> None:
        super().__init__(sources, options, REACTION_FIELDS)
        self._choices = choices

    def _read(self) -> Iterator[Reaction]:
        spool, counts = ReactionSpool(), self.counts
        for source in self._sources:
            if not self._read_source(source, partial(self._read_part, spool)):
                if len(self._sources) > 1:
                    self.errors.append(InputError("nothing was read from the other files either"))
                return
        if refusal := self._refusal():
            self.errors.append(InputError(refusal))
            return
        for reaction in spool:
            counts.reactions[reaction.kind] += 1
            counts.private += reaction.private
            yield reaction
        counts.merged = spool.records.total() - counts.reactions.total()

    def _refusal(self) -> str:
        if self._lost_marks and len(self._files) > 1:
            damaged = self._lost_marks[min(self._lost_marks)]
            return f"nothing was read, because privacy marks may be in the unread part of {damaged}"
        return super()._refusal()

    def _read_part(self, spool: ReactionSpool, part: Part, resolver: EntryResolver) -> int:
        found = 0
        for record in part.read():
            if isinstance(record, Entry):
                record = self._reaction(record, part.file, resolver, spool)
            elif isinstance(record, Reaction):
                private = record.private or self._choices.private
                record = replace(record, user=resolver.owner_for(record.user), private=private)
            if isinstance(record, Reaction):
                spool.add(record)
                self._note_owner(record.user)
                found += 1
            else:
                self._report(record if isinstance(record, (Rejected, Skipped)) else Skipped("vocabularies"))
        return found

    def _reaction(
        self, entry: Entry, file: File, resolver: EntryResolver, spool: ReactionSpool
    ) -> Reaction | Rejected | Skipped:
        """Return what an entry stands for. One that makes no reaction still passes its privacy on."""
        kind: Kind | Skipped = "like"  # A record whose kind is not known may be a like.
        try:
            kind = kind if entry.fault else self._choices.kind_of(entry, file)
        except FileError:
            raise
        except InputError as error:
            entry.fault = str(error)
        entry.private |= self._choices.private or kind == "dismiss"
        entry.private_by_default = kind == "view"
        time = resolver.resolve(entry)
        user, item = identity(entry, self._options)
        if not (entry.fault or isinstance(kind, Skipped)):
            try:
                return _made(entry, user, item, kind, time, file)
            except InputError as error:
                entry.fault = str(error)
        if entry.private:
            with suppress(InputError):
                spool.add(Reaction(user, item, "view"), sound=False)
                if kind != "view":
                    spool.add(Reaction(user, item, "like"), sound=False)
        if isinstance(kind, Skipped) and not entry.fault:
            return kind
        return Rejected(file.name, entry.line, entry.fault)


def _made(entry: Entry, user: str, item: str, kind: Kind, time: datetime | None, file: File) -> Reaction:
    make = Reaction if entry.public and not entry.private else ImportedReaction
    # A spreadsheet saves semicolons where the decimal sign is a comma.
    if file.delimiter == ";" and _THOUSANDS_POINT.fullmatch(str(entry.weight).strip()):
        raise InputError(f"the point in the weight {checks.shown(entry.weight)} may separate thousands")
    weight = _number("weight", entry.weight)
    try:
        return make(user, item, kind, 1.0 if weight is None else weight, time, entry.private)
    except InputError:
        check_decoded((user, item), file.encoding)
        raise


def _number(name: str, value: Any) -> float | None:
    """Return the number in a cell, or None if it is empty. A yes is 1, and a no is 0."""
    if value is None:
        return None
    try:
        return None if math.isnan(number := float(value)) else number
    except (OverflowError, TypeError, ValueError):
        word = yes_or_no(as_word(value))
    if word in _WORDS:
        return _WORDS[word]
    if _DECIMAL_COMMA.fullmatch(word):
        return float(word.replace(",", "."))
    raise InputError(f"the {name} {checks.shown(value)} is not a plain number, such as 1234 or 2.5")


def read_reactions(
    source: Source,
    *more_sources: Source,
    kind: Kind | Mapping[str, Meaning] | None = None,
    min_rating: float | None = None,
    user: str | None = None,
    public: bool = False,
    private: bool = False,
    columns: Mapping[str, str] | None = None,
    privacy: Iterable[str] = (),
    records: str | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
    on_reject: Callable[[Rejected], object] | None = None,
    on_warning: Callable[[Notice], object] | None = None,
    on_error: Callable[[InputError], object] | None = None,
) -> ReactionReading:
    """Read the likes, views and dismissals in tables or JSON, plain or compressed.

    The records of one user, item and kind are one reaction. The last counts, but the reaction is private if
    any of them is. So no reaction is yielded until every source has been read, and none at all if one cannot
    be. Unless its record explicitly says that it is public, a reaction is an `ImportedReaction`, for which
    `Recommender.react` keeps the stored privacy.

    Args:
        source: The path of a file, or a binary stream.
        more_sources: More sources, which are merged with the first.
        kind: The kind of the records that name none. For a file that has its own names for kinds, give what
            each means, as in `{"purchase": "like", "share": "skip"}`.
        min_rating: The lowest rating that is a like. Records with a lower one, or with none, are skipped.
        user: The person to whom everything belongs, as in `read_posts`.
        public: Whether to share the likes in one person's export, except for those that it marks private.
        private: Whether every reaction is private, whatever the files say.
        columns: The column or key that holds `user`, `item`, `kind`, `weight`, `rating`, `time`, `private` or
            `public`, as in `{"weight": "minutes"}`. An empty name leaves a field unread.
        privacy: This and the remaining arguments are those of `read_posts`.

    Returns:
        An iterable of reactions for `react` or `sync_reactions`, which also holds the counts and rejections.

    Raises:
        InputError: An argument is wrong. Iterating raises it before any reaction if a source cannot be read,
            holds no reaction, or needs `kind`, `min_rating` or a `privacy` rule.
        RecordsRejectedError: There were bad records and no `on_reject`. Iterating raises it after the
            last good reaction.
    """
    default = None if isinstance(kind, Mapping) else kind
    meanings: dict[str, Meaning] = dict(KINDS_BY_NAME)
    if default is not None and default not in KINDS:
        raise InputError(f"kind must be 'like', 'view' or 'dismiss', not {checks.shown(kind)}")
    for name, meaning in kind.items() if isinstance(kind, Mapping) else ():
        if meaning not in (*KINDS, "skip"):
            raise InputError(
                f"a kind must mean 'like', 'view', 'dismiss' or 'skip', not {checks.shown(meaning)}"
            )
        meanings[plain_name(str(name)) or str(name).strip()] = meaning
    if checks.flag("private", private) and public:
        raise InputError("public and private ask for different things")
    lowest = None if min_rating is None else checks.real("min_rating", min_rating)
    how = dict(columns or {}), date_order, None, False, privacy, records, encoding
    options = Options(user, public, *how, on_reject, on_warning, on_error, "reaction")
    return ReactionReading((source, *more_sources), options, _Choices(default, meanings, lowest, private))
