"""A post as the stores keep it: the post itself, and what is derived from it for searching and scoring.

These structs are stored as they are, so changing a field changes the storage format. A post may be very
large, but what is derived from it is bounded, and suggestions and recommendations read nothing else.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, islice
from zlib import crc32

import msgspec

from tagrec_es.post import STORED_FIELDS, Post, field_values, tag_key, without_auto_time
from tagrec_es.schema.analysis import N_GRAM, Analyzer, words
from tagrec_es.schema.arrival import EARLIEST_STAMP, Arrival, with_arrival
from tagrec_es.schema.ids import (
    erasure_id,
    long_hash,
    post_id,
    short_hash,
    short_id,
    shown_id,
    sync_id,
)
from tagrec_es.schema.links import bare_item, canonical_item, page_of, without_tracking
from tagrec_es.schema.sites import site_hash, sites_of

LONG_AGO = -62_135_596_801.0
"""The time of an undated post, which is a second before the year 1."""

MAX_DISTINCT_TERMS = 2_000
"""How many different terms of a post are indexed."""
MAX_TAG_BYTES = 8_000
"""A post's public tags are indexed in order until they have taken this many bytes, and so are the others."""
TITLE_SPELLING_BITS = 4
"""How many of the lowest bits of a title's checksum depend on its case, spacing and punctuation."""

CUT_TAGS = 0
"""The facet of a post that has more tags than are indexed."""

POST, LIKE, VIEW, DISMISSAL = range(4)
"""The kinds of record. Of a user's public ones of one item, that which is named first here counts."""

_KEYWORDS = 8


class PostRecord(msgspec.Struct, array_like=True, omit_defaults=True, frozen=True, gc=False):
    """All that scoring code sees of a post. The post, its user and its item are given as 63-bit hashes.

    A reaction has a record too, without a title, tags or words.
    """

    id: int
    user: int
    item: int
    time: float
    tags: tuple[str, ...]
    """The tags' keys."""
    title: int
    """The title's checksum, or 0 for no title. Titles of the same words differ only in its last bits."""
    keywords: str
    """The first few distinct terms, with spaces between them."""
    url: int = 0
    """The `item_hash` of the post's url, or 0 if it has none."""
    spellings: tuple[str, ...] = ()
    """The tags as they are spelt. It is empty if each is spelt as its key."""
    mentioned: tuple[int, ...] = ()
    """The positions of the tags that the post's title or text contains."""
    facets: tuple[int, ...] = ()
    """The hashes under which a tagged post is listed: its sites, its url, and perhaps `CUT_TAGS`."""
    page: int = 0
    """The `page_hash` of the item, or 0 if it equals `item`."""
    url_page: int = 0
    """The `page_hash` of the url, or 0 if it equals `url`."""
    link: int = 0
    """The checksum of the link as results would show it, or 0 if that is in its canonical form."""
    stamp: int = EARLIEST_STAMP
    """The stamp of the post's `Arrival`."""
    first_time: float | None = None
    """The time of the post's `Arrival`, or None if it equals `time`."""
    kind: int = POST
    weight: float = 1.0


class IndexedPost(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """Everything that is derived from a post."""

    id: str
    owner: str
    """The long hash of the user."""
    terms: str
    """The terms of the title and the text, with spaces between them."""
    own: PostRecord
    """The post as its owner sees it."""
    public: PostRecord | None
    """The post as everyone else sees it, or None if it is private."""
    exact_item: int
    """The `exact_hash` of the item. `remove_item` finds the post by it too."""

    @property
    def has_click_id(self) -> bool:
        """Whether the post's link has a click id."""
        return self.exact_item != self.own.item

    @property
    def erased_by(self) -> tuple[str | int, ...]:
        """The owner and the item's hashes. Deleting all the posts of any of them deletes this post."""
        return self.owner, *{self.exact_item, self.own.item}

    def arrived(self, arrival: Arrival | None) -> IndexedPost:
        """Return the same with an arrival in its records."""
        if arrival is None:
            return self
        stamp, first_time = arrival.stamp, None if arrival.time == self.own.time else arrival.time
        own = msgspec.structs.replace(self.own, stamp=stamp, first_time=first_time)
        if self.public is self.own:
            return msgspec.structs.replace(self, own=own, public=own)
        public = self.public and msgspec.structs.replace(self.public, stamp=stamp, first_time=first_time)
        return msgspec.structs.replace(self, own=own, public=public)


def time_of(post: Post) -> float:
    """Return a post's time as its record has it."""
    return LONG_AGO if post.time is None else post.time.timestamp()


def in_order_of_time(post: Post) -> Post:
    """Return a post that arrives in the order of its time, whichever call adds it. A replay needs that."""
    return with_arrival(post, Arrival(EARLIEST_STAMP, time_of(post)))


def index_posts(posts: Iterable[Post], analyzer: Analyzer) -> list[IndexedPost]:
    """Index a batch of posts.

    Tag stems are cached for the batch only, so that no cache outlasts a `forget`.
    """
    tag_stem = cache(analyzer.tag_stem)
    return [index_post(post, analyzer, tag_stem) for post in posts]


def index_post(post: Post, analyzer: Analyzer, tag_stem: Callable[[str], str] | None = None) -> IndexedPost:
    """Derive a post's ids, terms and records."""
    canonical = canonical_item(post.item)
    id_, item = post_id(post.user, canonical), bare_item(canonical)
    link = post.url and bare_item(canonical_item(post.url))
    title_words = words(post.title)
    post_words = title_words + words(post.text) if post.text else title_words
    terms, parts = analyzer.terms(post_words), analyzer.title_parts(title_words)
    keywords = " ".join(islice(dict.fromkeys(terms + parts), _KEYWORDS)).partition(f" {N_GRAM}")[0]
    terms = parts + terms  # A hit carries only its first terms.
    if len(terms) > MAX_DISTINCT_TERMS:
        kept = set(islice(dict.fromkeys(terms), MAX_DISTINCT_TERMS))
        terms = [term for term in terms if term in kept]

    hashed, url = short_hash(item), short_hash(link) if link else 0
    exact_item = hashed if item == canonical else short_hash(canonical)
    facets = (*map(site_hash, sites_of(link or item)), *{url} - {0, hashed})

    def record(tags: Sequence[str], all_tags: Sequence[str]) -> PostRecord:
        keys = tuple(map(tag_key, tags))
        stems = list(map(tag_stem or analyzer.tag_stem, keys))
        mentioned = analyzer.mentioned(post_words, terms, stems)
        return PostRecord(
            id=short_id(id_),
            user=short_hash(post.user),
            item=hashed,
            time=time_of(post),
            tags=keys,
            title=_title_checksum(post.title, title_words),
            keywords=keywords,
            url=url,
            spellings=() if keys == tuple(tags) else tuple(tags),
            mentioned=tuple([position for position, stem in enumerate(stems) if stem in mentioned]),
            facets=facets + (CUT_TAGS,) * (len(tags) < len(all_tags)) if tags else (),
            page=_other_page(item),
            url_page=_other_page(link),
            link=0 if post.item == item else _link_checksum(post.item, item),
        )

    own = record(_indexed_tags(post), post.tags)
    public = None if post.private else own
    if public and post.private_tags:
        public = record(_first_bytes(post.public_tags), post.public_tags)
    return IndexedPost(id_, long_hash(post.user), " ".join(terms), own, public, exact_item)


def overriding_ids(post: Post, indexed: IndexedPost) -> tuple[str, ...]:
    """Return the other ids under which a later call overrides an earlier call's write of a post.

    They mark the erasure of its user or its item, a sync, and a change under the link that results show.
    """
    shown = (shown_id(post),) if indexed.has_click_id else ()
    return *map(erasure_id, indexed.erased_by), sync_id(indexed.owner), sync_id(None), *shown


def summary_of(post: Post) -> Post:
    """Return a post without its text and without any tag that is not indexed. Results are named from this."""
    tags = _indexed_tags(post)
    if len(tags) == len(post.tags):
        return replace(post, text="") if post.text else post
    private_tags = tuple(filter(set(tags).__contains__, post.private_tags))
    return replace(post, text="", tags=tuple(tags), private_tags=private_tags)


def _other_page(canonical: str) -> int:
    """Return the hash of a canonical item's page, or 0 if the item is that page."""
    page = page_of(canonical)
    return 0 if page == canonical else short_hash(page)


def _link_checksum(given: str, canonical: str) -> int:
    shown = without_tracking(given)
    return 0 if shown == canonical else crc32(shown.encode())


def _title_checksum(title: str, title_words: Sequence[str]) -> int:
    """Return a checksum that serves both to find an item's commonest title and to list no title twice."""
    exact = crc32(title.strip().encode())
    if not title_words:
        return exact
    spelling = (1 << TITLE_SPELLING_BITS) - 1
    return crc32(" ".join(title_words).encode()) & ~spelling | exact & spelling


def _indexed_tags(post: Post) -> Sequence[str]:
    if post.private or not post.private_tags:
        return _first_bytes(post.tags)
    kept = {*_first_bytes(post.public_tags), *_first_bytes(post.private_tags)}
    return [tag for tag in post.tags if tag in kept]


def _first_bytes(tags: Sequence[str]) -> Sequence[str]:
    if len("".join(tags).encode()) < MAX_TAG_BYTES:
        return tags
    bytes_before = accumulate((len(tag.encode()) for tag in tags), initial=0)
    return [tag for tag, used in zip(tags, bytes_before, strict=False) if used < MAX_TAG_BYTES]


_encode_json = msgspec.json.Encoder().encode
_decode_json = msgspec.json.Decoder(Post).decode


def encode_post(post: Post) -> bytes:
    """Return a post as a JSON object, without the fields that have their default."""
    return _encode_json(
        {name: value for name, value in zip(STORED_FIELDS, field_values(post), strict=True) if value}
    )


def decode_post(stored: bytes | msgspec.Raw) -> Post:
    """Read a post that this or any earlier format has stored."""
    return without_auto_time(_decode_json(stored))
