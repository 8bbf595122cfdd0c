"""A reaction: one user's like, view or dismissal of one item."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from typing import TYPE_CHECKING, Literal, get_args

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.post import LEFT_OUT, check_time

Kind = Literal["like", "view", "dismiss"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_field_values = attrgetter("user", "item", "kind", "weight", "time", "private")


@dataclass(frozen=True, slots=True, eq=False)
class Reaction:
    """One user's like, view or dismissal of one item. A store holds one for each user, item and kind.

    A reaction says who is interested. It never describes an item, and never changes a post. A user's likes
    and views shape their feed, and a view counts for less than a like. A public one also counts for everybody
    else, as a saved item does, if it has the same `item` as the post. Of a like and a dismissal, the later
    shapes the feed.

    Args:
        user: The user's name or id, of 1 to 2,000 characters.
        item: A link or any other id, of 1 to 32,000 characters. A link's click ids are ignored.
        kind: "like", "view" or "dismiss".
        weight: How strong the interest is beside the user's others, as any number from 0, such as a count of
            plays. It counts by its logarithm, and only in their own feed. A weight of 0 only says that the
            user has seen the item.
        time: When it happened, in the same way as a post's time. If it is left out, a dismissal always
            gets the current time.
        private: Whether the reaction serves only its user. By default a like is public and a view is private.
            A dismissal is always private.
        auto_time: Whether `react` supplies the time, as it does if `time` is left out.

    Raises:
        InputError: A field has the wrong type or is past its limit.
    """

    user: str
    item: str
    kind: Kind = "like"
    weight: float = 1
    time: datetime | None = field(default_factory=lambda: LEFT_OUT)
    private: bool = field(default_factory=lambda: LEFT_OUT)
    auto_time: bool = field(default=False, kw_only=True, repr=False, compare=False)

    if TYPE_CHECKING:  # A reaction accepts wider types than its fields hold.

        def __init__(
            self,
            user: str,
            item: str,
            kind: Kind = "like",
            weight: float = 1,
            time: datetime | float | None = ...,
            private: bool | None = None,
            *,
            auto_time: bool = False,
        ) -> None: ...

    def __post_init__(self) -> None:
        kind, weight = checked_kind(self.kind), checks.real("weight", self.weight)
        if not 0 <= weight < math.inf:
            raise InputError(f"weight must be a finite number of at least 0, not {checks.shown(self.weight)}")
        is_stated = self.private is not None and self.private is not LEFT_OUT
        private = checks.flag("private", self.private) if is_stated else kind != "like"
        assign = object.__setattr__
        assign(self, "user", checks.user(self.user))
        assign(self, "item", checks.item(self.item))
        assign(self, "kind", kind)
        assign(self, "weight", weight)
        assign(self, "private", private or kind == "dismiss")
        check_time(self)

    def __eq__(self, other: object) -> bool:
        return _field_values(self) == _field_values(other) if isinstance(other, Reaction) else NotImplemented

    def __hash__(self) -> int:
        return hash(_field_values(self))


class ImportedReaction(Reaction):
    """A reaction from a file's record that does not explicitly say that it is public.

    It equals the `Reaction` with the same fields, but it stays private if the stored one is.
    """

    __slots__ = ()

    @classmethod
    def of(cls, reaction: Reaction) -> ImportedReaction:
        """Return an equal reaction that publishes none."""
        return cls(*_field_values(reaction), auto_time=reaction.auto_time)


def checked_kind(value: object) -> Kind:
    """Check that a value names a kind of reaction."""
    if isinstance(value, str) and value in KINDS:
        return KINDS[KINDS.index(value)]
    raise InputError(f"kind must be 'like', 'view' or 'dismiss', not {checks.shown(value)}")
