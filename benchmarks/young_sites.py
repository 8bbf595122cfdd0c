"""Makes examples of young sites from the posts of a real one.

No data set shows many first days, a list of tags or an account that floods. So each site here has a stretch
of the real posts, and may have a list that is drawn from the others, a narrow start or a flood.
"""

from __future__ import annotations

import random
import string
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from tagrec_es import Post, Settings, Tag
from tagrec_es.meaning import vectors
from tagrec_es.post import tag_key
from tagrec_es.schema.analysis import words
from tagrec_es.tags.name_vectors import NameVectors
from tagrec_es.training.tag_examples import Replay, Site, TagExample, Variant, varied
from tagrec_es.vocabulary import NO_VOCABULARY, Vocabulary

_STORED = (0, 0, 0, 0, 0, 1, 2, 2, 3, 5, 10, 10, 20, 30, 50, 100, 300)
_ASKED = 12
_LISTED_FROM = 3_000
# These are the shares of the sites that have each trait.
_WITH_A_LIST, _WITH_AN_ENCODER, _TITLES_ONLY, _ONE_TOPIC_FIRST, _FLOODED = 0.35, 0.35, 0.3, 0.25, 0.35
_LONG_AGO = 0.15
_OFF_TOPIC = 0.2
"""The share of the posts without any listed tag that are asked about all the same."""


def examples(posts: Sequence[Post], site: Site, seed: str) -> Iterator[TagExample]:
    """Yield the examples of one site. `site` has the vectors of the posts."""
    rng = random.Random(seed)
    size = min(rng.choice(_STORED), len(posts) // 2)
    stop = rng.randrange(size + 3 * _ASKED, len(posts) + 1)
    start = stop - size - 3 * _ASKED
    others = [*posts[:start], *posts[stop:]]
    others = rng.sample(others, min(len(others), _LISTED_FROM))
    vocabulary = NO_VOCABULARY
    if not size or rng.random() < _WITH_A_LIST:
        vocabulary = _vocabulary(rng, others, _acronyms(rng, posts[start:stop]))
    stretch = list(map(vocabulary.applied_to, posts[start:stop]))
    stored = [post for post in stretch[:size] if post.tags]
    asked = [post for post in stretch[size:] if post.tags or rng.random() < _OFF_TOPIC][:_ASKED]
    if stored and asked and size <= 100 and rng.random() < _ONE_TOPIC_FIRST:
        stored, asked = _one_topic_first(rng, list(map(vocabulary.applied_to, others)), size, asked)
    if asked and len({post.user for post in stored}) > 4 and rng.random() < _FLOODED:
        stored += _flood(rng, stored, asked)
    if rng.random() < _LONG_AGO:
        stored = [replace(post, time=post.time.timestamp() - 1e9) for post in stored]
    names = site.name_vectors if rng.random() < _WITH_AN_ENCODER else None
    with closing(Replay(Settings(), Site(vocabulary, names, site.post_vectors if names else {}))) as scratch:
        scratch.add(stored)
        variants = list(map(scratch.as_it_is, asked))
        if rng.random() < _TITLES_ONLY:
            variants = [_encoded(replace(post, text=""), names) for post in asked]
        for variant in [*variants, _encoded(_nonsense(rng), names)]:
            is_varied = variant.post.tags and rng.random() < 0.4
            yield scratch.example(0, "fresh", varied(variant, rng) if is_varied else variant)


def _flood(rng: random.Random, stored: Sequence[Post], asked: Sequence[Post]) -> list[Post]:
    """Return the posts of an account that copies other posts' titles and links to push some tags."""
    uses = Counter(tag for post in stored for tag in post.tags)
    rare = min(
        uses.keys() - {tag for post in asked for tag in post.tags} or ["rare"],
        key=lambda tag: (uses[tag], tag),
    )
    pushed = rng.choice(
        [
            [rare],
            [max(sorted(uses), key=uses.get)],
            [_nonsense(rng).title],
            [f"pushed{number}" for number in range(200)],
        ]
    )
    kept, newest = rng.randint(0, 1), asked[0].time.timestamp() - 1
    copied = rng.choices(rng.choice([stored, [*stored, *asked], asked]), k=rng.choice([10, 40, 200]))
    return [
        Post(
            "\0flooder",
            f"{post.item}/{number}",
            [rng.choice(pushed), *post.tags[:kept]],
            post.title,
            time=newest,
        )
        for number, post in enumerate(copied)
    ]


def _one_topic_first(
    rng: random.Random, posts: Sequence[Post], size: int, asked: Sequence[Post]
) -> tuple[list[Post], list[Post]]:
    """Return the posts of one author who has just tagged a few topics, and is asked about any topic."""
    tagged = [post for post in posts if post.tags]
    topics = {rng.choice(rng.choice(tagged).tags) for _ in range(rng.randint(1, 3))}
    on_topic = [post for post in tagged if not topics.isdisjoint(post.tags)]
    stored = rng.sample(on_topic, min(size, len(on_topic)))
    user, time, pause = asked[0].user, asked[0].time.timestamp(), rng.choice([1, 60, 86_400])
    stored = [replace(post, user=user, time=time - pause * age) for age, post in enumerate(stored, 1)]
    return stored, [replace(post, user=user, time=time) for post in asked]


def _acronyms(rng: random.Random, posts: Sequence[Post]) -> list[str]:
    """Return some acronyms that equal ordinary words of the last titles, and that no post is tagged with."""
    used = {tag_key(tag) for post in posts for tag in post.tags}
    last = (word for post in posts[-3 * _ASKED :] for word in post.title.split())
    ordinary = sorted({word for word in last if word.isalpha() and word.islower() and len(word) <= 5} - used)
    return [word.upper() for word in rng.sample(ordinary, min(len(ordinary), rng.choice([0, 0, 3, 8])))]


def _vocabulary(rng: random.Random, posts: Sequence[Post], acronyms: Sequence[str]) -> Vocabulary:
    """Return a closed list of the commonest tags or an open one of them all, with or without descriptions."""
    titles = defaultdict(list)
    for post in posts:
        for tag in post.tags:
            titles[tag_key(tag)].append(post.title)
    closed = rng.random() < 0.4
    keys = sorted(titles, key=lambda key: -len(titles[key]))[: rng.choice([3, 8, 20, 60]) if closed else 600]
    rng.shuffle(keys)
    described = rng.choice([0, 0, 0.2, 1])
    everywhere = Counter(word for post in posts for word in set(words(post.title)))
    tags = [Tag(key, _description(key, titles[key], everywhere) * (rng.random() < described)) for key in keys]
    return Vocabulary([*tags, *(name for name in acronyms if tag_key(name) not in titles)], closed=closed)


def _description(key: str, titles: Sequence[str], everywhere: Counter[str]) -> str:
    """Describe a tag by the words that set its posts apart, or less well by the title of one of them."""
    rng = random.Random(key)
    if rng.random() < 0.4:
        return f"Questions such as: {titles[0][:200]}"
    counts = Counter(word for title in titles for word in dict.fromkeys(words(title)))
    telling = sorted(counts, key=lambda word: -counts[word] / (everywhere[word] + 10))[:12]
    return "About " + ", ".join(rng.sample(telling, min(len(telling), rng.randint(3, 8))))


def _nonsense(rng: random.Random) -> Post:
    letters = (
        "".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 8))) for _ in range(rng.randint(1, 4))
    )
    return Post("\0nobody", "\0nothing", title=" ".join(letters), time=None)


def _encoded(post: Post, names: NameVectors | None) -> Variant:
    text = vectors.post_text(post.title, post.text)
    if not (names and text):
        return Variant(post, None)
    return Variant(post, vectors.pack(names.encoder.id, text, names.encoder.encode([text])[0]))
