"""What the library's calls return."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from tagrec_es.errors import TagrecError
from tagrec_es.post import Post
from tagrec_es.reaction import Reaction

Progress = Callable[[str, int, int | None], object]
"""A function that a long call tells its stage, how much of that is done, and the total if it is known."""

_PHRASES = {
    "own-similar": "you used it on {count} of your most similar posts",
    "community-similar": "it is on {count} of the most similar public posts",
    "own-history": "you used it on {count}{among} {posts}",
    "same-item": "it is on {count}{among} public {posts} of this item",
    "same-site": "it is on {count}{among} {posts} from {subject}",
    "with-chosen": "it is on {count}{among} {posts} with a tag that you chose",
    "named": "the post mentions {it}",
    "part-named": "the post mentions “{subject}”",
    "described": "its description mentions “{subject}”",
    "close-meaning": "it is close in meaning to the post",
    "near-in-meaning": "it is on {count} {posts} with a similar meaning",
    "new-tag": "it would be a new tag",
    "listed": "it is on the list of tags",
    "in-link": "the link mentions {it}",
    "popular-tag": "it is on {count} public {posts}",
    "similar-users": "{count} {people} with similar taste {verb} it",
    "saved-with": "somebody who {verb} “{subject}” {verb} it too",
    "shared-savers": "{count} {people} {verb} both",
    "shared-tag": "it is tagged “{subject}”",
    "similar-text": "it reads like “{subject}”",
    "similar-topic": "it is close in meaning to “{subject}”",
    "shared-word": "it shares {word}",
    "same-title": "it has the same title",
    "same-link": "it has the same link",
    "own-posts": "it is related to something that you saved or have seen",
    "popular-item": "it is popular, {verb} by {count} {people}",
    "saved-by": "{count} {people} {verb} it",
    "recent-item": "it was saved in the last week",
    "common-items": "you both saved {count} {items}",
    "common-tag": "they put your tag “{subject}” on {count} {posts}",
    "common-site": "you have both saved from {subject}",
    "common-word": "you have both used {word}",
    "used-lately": "{count} {people} used it in the last {subject}",
    "used-usually": "the usual number for {subject} is {count}",
    "fallback": "it is a general suggestion",
}


class _Marked:
    """Holds the mark of `marked_public`. As it is no field, equality, `asdict` and JSON do not see it."""

    __slots__ = ("_is_public",)


@dataclass(frozen=True, slots=True)
class Reason(_Marked):
    """Why a result was given. It prints as an English phrase, and holds the data for writing your own.

    `kind` names the evidence, `count` is how many posts or people stand behind it, and `subject` is the tag,
    title, site, word or period that it is about. If `among` is not 0, `count` is taken among that many of the
    newest posts and not among all. `verb` says what the people did, such as "liked", and is empty if they
    saved the item. A kind of your own prints as itself, with the same placeholders.
    """

    kind: str
    count: int = 0
    subject: str = ""
    among: int = 0
    verb: str = ""

    def __str__(self) -> str:
        one = (self.among or self.count) == 1
        return _PHRASES.get(self.kind, self.kind).format(
            count=f"{self.count:,}",
            among=f" of the newest {self.among:,}" if self.among else "",
            subject=self.subject,
            verb=self.verb or "saved",
            it=f"“{self.subject}”" if self.subject else "it",
            word=f"the word “{self.subject}”" if self.subject else "a word",
            posts="post" if one else "posts",
            items="item" if one else "items",
            people="person" if one else "people",
        )

    def __repr__(self) -> str:
        return f"<{self.kind}: {str(self)!r}>"


def marked_public(reason: Reason) -> Reason:
    """Mark and return a reason whose subject is from a public post, the list of tags or the call itself."""
    object.__setattr__(reason, "_is_public", True)
    return reason


def is_public(reason: Reason) -> bool:
    """Tell whether a reason is known to quote nothing private, because it is marked or has no subject."""
    return not reason.subject or hasattr(reason, "_is_public")


@dataclass(frozen=True, slots=True)
class TagSuggestion:
    """A suggested tag, spelt as the user spells it, or else as most people do."""

    tag: str
    score: float
    reasons: tuple[Reason, ...] = ()


@dataclass(frozen=True, slots=True)
class Proposal:
    """The tags proposed for an untagged post, and whether they were stored on it."""

    post: Post
    tags: tuple[TagSuggestion, ...]
    stored: bool = False


@dataclass(frozen=True, slots=True)
class ItemRecommendation:
    """A recommended item. One that comes from the user's private posts is described by that post alone."""

    item: str
    """The link or id as most people saved it, without `utm_*` parameters or click ids."""
    title: str
    """The title that most people gave. The first post to arrive wins a tie."""
    score: float
    reasons: tuple[Reason, ...] = ()
    tags: tuple[str, ...] = ()
    """The public tags of the first person who tagged it, and up to ten that several people gave."""
    time: datetime | None = None
    """The time of its first public post to arrive, or None if that post is undated."""
    url: str = ""
    """The link, if `item` is the site's own id and its posts give one."""


@dataclass(frozen=True, slots=True)
class SimilarUser:
    """A person whose public posts are like the user's. The score is above 0 and below 1."""

    user: str
    score: float
    reasons: tuple[Reason, ...] = ()


@dataclass(frozen=True, slots=True)
class AddResult:
    """How many of the posts or reactions of a call were new, replaced another, or were already stored."""

    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    kept_private: int = field(default=0, repr=False, compare=False)
    """How many posts from a file kept a privacy mark that the stored post had and their record lacked."""
    skipped: int = field(default=0, kw_only=True)
    """How many posts were left alone, because a call that began later had changed or removed them."""

    def __repr__(self) -> str:
        skipped = f", skipped={self.skipped}" if self.skipped else ""
        return f"AddResult(added={self.added}, replaced={self.replaced}, unchanged={self.unchanged}{skipped})"

    @property
    def stored(self) -> int:
        """How many of the posts are in the store."""
        return self.added + self.replaced + self.unchanged


@dataclass(frozen=True, slots=True)
class SyncResult(AddResult):
    """What `sync` did, or in a dry run would do. Posts that are one count once."""

    removed: int = 0
    removals: tuple[Post | Reaction, ...] = field(default=(), repr=False, compare=False)
    """Up to 20 of the stored posts or reactions that the source lacks. A post comes without its text."""

    def __repr__(self) -> str:
        counts = "added", "replaced", "unchanged", "removed", "skipped"
        return f"SyncResult({', '.join(f'{name}={getattr(self, name)}' for name in counts)})"


class SyncRefusedError(TagrecError):
    """`sync` stored its posts but removed none, because the source may not be whole.

    `result` counts what was stored. If the source lacked too many posts, `missing` is their number.
    """

    def __init__(self, cause: str, result: SyncResult, missing: int) -> None:
        super().__init__(cause, result, missing)
        self.cause = cause
        self.result = result
        self.missing = missing

    def __str__(self) -> str:
        return f"nothing was removed, because {self.cause}"


@dataclass(frozen=True, slots=True)
class Restored:
    """How many of a backup's reactions were stored, and whether its list of tags was."""

    reactions: int = 0
    vocabulary: bool = False


@dataclass(frozen=True, slots=True)
class Dismissal:
    """A user's statement that they are not interested in an item."""

    user: str
    item: str


@dataclass(frozen=True, slots=True)
class UserInfo:
    """A user, with their number of posts, including private ones."""

    user: str
    posts: int


@dataclass(frozen=True, slots=True)
class TagInfo:
    """A tag, with the number of posts that carry it and of the people whose posts those are."""

    tag: str
    posts: int
    users: int


@dataclass(frozen=True, slots=True)
class TagChange:
    """A tag as some posts spell it, what a merge would make of it, and the number of those posts."""

    tag: str
    into: str | None
    """The new name, or None if the tag would be removed."""
    posts: int


@dataclass(frozen=True, slots=True)
class MergePreview:
    """What `merge_tags` or `remove_tags` would do."""

    posts: int = 0
    """How many posts would change."""
    spellings: tuple[TagChange, ...] = ()
    """Each spelling that would be rewritten or removed, commonest first."""
    refused: int = 0
    """How many other posts would stay as they are, because a child's new name would be too long."""


@dataclass(frozen=True, slots=True)
class Status:
    """A report on a namespace. A cluster estimates `users` and `items` above 40,000."""

    server: str
    format: int
    language: str
    posts: int
    private_posts: int
    users: int
    items: int
    shards: int | None = None
    replicas: int | None = None
    """The number of replicas of each shard. This and `shards` are None for the embedded store."""
    tag_ranker: str = "shipped"
    item_ranker: str = "shipped"
    """Each ranker is "shipped" or "trained". A user's own tag ranker is "personal"."""
    problems: tuple[str, ...] = ()
    """A sentence for each thing that needs attention."""
    encoder: str | None = None
    """The sentence encoder that makes the posts' vectors, if there is one."""
    reactions: int = 0
    """The number of likes, views and dismissals."""
    tag_ranker_trained: datetime | None = None
    item_ranker_trained: datetime | None = None
    """When each ranker was trained. It is None for a shipped one."""
    training: Training | None = None
    """The training that is running, or else the last one."""


@dataclass(frozen=True, slots=True)
class RankerReport:
    """What `train` did about one ranker. `before` and `after` are None if there was too little to fit on."""

    metric: str
    examples: int = 0
    held_back: int = 0
    before: float | None = None
    """The current ranker's figure on the held-back examples."""
    after: float | None = None
    """The new ranker's figure on the same examples."""
    lacking: str = "public posts"
    """What there was too little of, if the ranker could not be fitted."""

    @property
    def kept(self) -> bool:
        """Whether the new ranker is now in use."""
        return self.before is not None and self.after is not None and self.after > self.before

    def __str__(self) -> str:
        if self.before is None or self.after is None:
            return f"too few {self.lacking} to learn from, so the current ranker stays"
        verdict = "the new ranker is now in use" if self.kept else "the current ranker stays"
        return (
            f"{self.metric} on {self.held_back:,} held-back examples is {self.after:.3f} for the new ranker "
            f"and {self.before:.3f} for the current one, so {verdict}"
        )


@dataclass(frozen=True, slots=True)
class TrainReport:
    """What `train` did about the tag ranker and the item ranker."""

    posts: int
    """How many of the newest public posts were read, or how many of the user's."""
    tags: RankerReport
    items: RankerReport
    is_personal: bool = False
    """Whether one user's own tag ranker was trained. No item ranker is fitted then."""

    def __str__(self) -> str:
        if self.is_personal:
            return f"Read {self.posts:,} of the user's posts.\nTags: {self.tags}."
        return f"Read {self.posts:,} public posts.\nTags: {self.tags}.\nItems: {self.items}."


@dataclass(frozen=True, slots=True)
class Training:
    """One call of `train`. It has a `report` if it has finished, and an `error` if it has failed."""

    state: Literal["running", "finished", "failed"]
    started: datetime
    ended: datetime | None = None
    stage: str = ""
    done: int = 0
    total: int | None = None
    """What it is doing or failed in, how much of that stage is done, and the stage's total if it is known."""
    report: TrainReport | None = None
    error: str = ""

    @property
    def summary(self) -> str:
        """The stage with its progress, the report, or the error, in English."""
        if self.state == "running":
            return f"{self.stage}: {self.done:,} of {self.total:,}" if self.total else self.stage
        return str(self.report) if self.report else f"The training failed: {self.error}."
