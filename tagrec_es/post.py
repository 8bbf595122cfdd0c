"""One user's saving of one item."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.identity import tag_key


@dataclass(frozen=True, slots=True, init=False)
class Post:
    """One user's saving of one item.

    `time` takes a datetime (UTC if it has no zone) or Unix seconds, and reads back as a UTC datetime;
    `None` means unknown and counts as old. Of tags that differ only in case the first stays, and an
    empty tag is none. `private_tags` names those of `tags` that only the owner sees.
    """

    user: str
    item: str
    tags: tuple[str, ...] = ()
    title: str = ""
    text: str = ""
    time: datetime | None = None
    private: bool = False
    private_tags: tuple[str, ...] = ()

    def __init__(
        self,
        user: str,
        item: str,
        tags: Iterable[str] = (),
        title: str = "",
        text: str = "",
        time: datetime | float | None = None,
        private: bool = False,
        private_tags: Iterable[str] = (),
    ) -> None:
        spelt = _by_key("tags", tags)
        hidden = _by_key("private_tags", private_tags)
        for key, tag in hidden.items():
            if key not in spelt:
                raise InputError(f"private_tags names {tag!r}, which is not among tags")
        assign = object.__setattr__
        assign(self, "user", checks.name("user", user, checks.MAX_USER))
        assign(self, "item", checks.name("item", item, checks.MAX_ITEM))
        assign(self, "tags", tuple(spelt.values()))
        assign(self, "title", checks.text("title", title, checks.MAX_TITLE))
        assign(self, "text", checks.text("text", text, checks.MAX_TEXT))
        assign(self, "time", checks.moment("time", time))
        assign(self, "private", checks.flag("private", private))
        assign(self, "private_tags", tuple(spelt[key] for key in hidden) if hidden else ())

    @property
    def public_tags(self) -> tuple[str, ...]:
        """The tags that other people may see."""
        if self.private:
            return ()
        return tuple(tag for tag in self.tags if tag not in self.private_tags)


def _by_key(what: str, tags: Iterable[str]) -> dict[str, str]:
    spelt: dict[str, str] = {}
    for tag in checks.strings(what, tags, checks.MAX_TAG):
        if tag:
            spelt.setdefault(tag_key(tag), tag)
    if len(spelt) > checks.MAX_TAGS:
        raise InputError(f"a post has {len(spelt):,} {what}; the limit is {checks.MAX_TAGS:,}")
    return spelt
