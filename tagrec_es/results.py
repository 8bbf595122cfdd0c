"""What the library's calls return."""

from __future__ import annotations

from dataclasses import dataclass

_PHRASES = {
    "own-similar": "you used it on {count} similar {posts}",
    "community-similar": "it is on {count} similar public {posts}",
    "own-history": "you used it on {count} {posts}",
    "same-item": "it is on {count} public {posts} of this item",
    "same-site": "it is on {count} {posts} from this site",
    "named": "the post mentions it",
    "popular-tag": "it is popular, on {count} public {posts}",
    "completion": "it completes what you typed",
    "similar-users": "{count} {people} with similar taste saved it",
    "saved-with": "people who saved “{subject}” saved it too",
    "shared-savers": "{count} {people} saved both",
    "shared-tag": "it is tagged “{subject}”",
    "similar-text": "it reads like “{subject}”",
    "popular-item": "it is popular, saved by {count} {people}",
    "fallback": "there is nothing personal to go on, so popular items stand in",
}


@dataclass(frozen=True, slots=True)
class Reason:
    """Why a result was given: data that prints as a phrase.

    `kind` says which evidence, `count` how many posts or people stand behind it, and `subject` the tag
    or the title that it is about. A kind of your own prints as itself, with the same placeholders.
    """

    kind: str
    count: int = 0
    subject: str = ""

    def __str__(self) -> str:
        one = self.count == 1
        return _PHRASES.get(self.kind, self.kind).format(
            count=f"{self.count:,}",
            subject=self.subject,
            posts="post" if one else "posts",
            people="person" if one else "people",
        )

    def __repr__(self) -> str:
        return f"<{self.kind}: {str(self)!r}>"


@dataclass(frozen=True, slots=True)
class TagSuggestion:
    tag: str
    score: float
    reasons: tuple[Reason, ...] = ()


@dataclass(frozen=True, slots=True)
class ItemRecommendation:
    item: str
    title: str
    score: float
    reasons: tuple[Reason, ...] = ()


@dataclass(frozen=True, slots=True)
class AddResult:
    """How many posts were new, took an earlier one's place, or were in the store just so already."""

    added: int = 0
    replaced: int = 0
    unchanged: int = 0

    @property
    def stored(self) -> int:
        return self.added + self.replaced + self.unchanged
