"""The evidence for each candidate tag, as numbers. The user's private posts count as public ones would.

A feature is one value a tag or, where it describes the post or the site, one value for all. Those let one
model tell a site where people copy each other from one where each keeps to a vocabulary of their own.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tagrec_es.analysis import words
from tagrec_es.identity import number
from tagrec_es.stores.evidence import Evidence, Hit
from tagrec_es.tags.glossary import UNUSED, Glossary
from tagrec_es.tags.learned.reading import Reading, Weights
from tagrec_es.tags.learned.votes import Floats, Votes
from tagrec_es.tags.method import TagQuery

NEIGHBOURS = 100

Features = Iterator[tuple[str, Floats | float]]

_DAY = 86_400


class Ballot:
    """The fetched posts' votes."""

    def __init__(self, query: TagQuery, evidence: Evidence, weights: Weights) -> None:
        self._now = query.now
        self._user = -1 if query.user is None else number(query.user)
        self._ideal = weights.ideal or 1
        self.numbers = {tag: at for at, tag in enumerate(sorted(query.chosen))}
        self._chosen = len(self.numbers)
        hits = sorted([*evidence.community, *evidence.personal], key=lambda hit: -hit.score)[:NEIGHBOURS]
        self.near, self._near_scores = self._hits(hits)
        self.own, self._own_scores = self._hits(evidence.personal)
        self.history, self.item, self.host, self.alike = (
            Votes(cards, self.numbers)
            for cards in (evidence.history, evidence.same_item, evidence.same_host, evidence.same_tags)
        )
        self.features = {
            **dict(self._of_hits("near", self.near, self._near_scores)),
            **dict(self._of_hits("own", self.own, self._own_scores)),
            **dict(self._of_terms(weights.terms)),
            **dict(self._of_history()),
            **dict(self._of_shelves()),
        }
        shares = [
            "near_sharp",
            "own_square",
            "history_bll",
            "history_recent",
            "item_share",
            "host_share",
            "alike_share",
        ]
        self.promise: Floats = np.sum([_of_best(np.asarray(self.features[name])) for name in shares], axis=0)
        """A rough order of the tags, by which the candidates are picked."""
        self.features |= self._of_company()

    def _hits(self, hits: Sequence[Hit]) -> tuple[Votes, Floats]:
        return Votes([hit.card for hit in hits], self.numbers), np.array([hit.score for hit in hits])

    def _ages(self, votes: Votes) -> Floats:
        return np.maximum(self._now - votes.times, 0) + 1

    def _of_hits(self, name: str, votes: Votes, scores: Floats) -> Features:
        best = scores[0] if len(scores) else 0
        similarity = scores / (best or 1)
        square = similarity**2
        sharp = votes.share(square**2)
        yield f"{name}_share", votes.share(similarity)
        yield f"{name}_square", votes.share(square)
        yield f"{name}_sharp", sharp
        yield f"{name}_of_best", _of_best(sharp)
        yield f"{name}_ranked", votes.share(1 / (votes.ranks + 1.0))
        yield f"{name}_recent", votes.share(square / np.sqrt(self._ages(votes) + _DAY))
        yield f"{name}_mass", votes.total((scores / self._ideal) ** 2)
        yield f"{name}_best", np.append(similarity, 0)[votes.first()]
        yield f"{name}_count", votes.total()
        yield f"{name}_match", best / self._ideal
        yield f"{name}_hits", len(votes)
        yield f"{name}_size", float(votes.sizes @ square / (square.sum() or 1))
        yield f"{name}_peak", float(sharp.max())

    def _of_terms(self, weights: Mapping[str, float]) -> Features:
        """Each query term's own vote, by the hits whose keywords have it. One rare word may fill the hits."""
        votes, width = self.near, max(len(weights), 1)
        columns = {term: at for at, term in enumerate(weights)}
        keywords = [card.keywords.split() for card in votes.cards]
        holds = np.zeros((len(votes), width))
        holds.flat[
            [at * width + columns[t] for at, terms in enumerate(keywords) for t in terms if t in columns]
        ] = 1
        holders = holds.sum(axis=0)
        given_term = votes.totals(holds) / (holders + 1.5)
        weight = np.array(list(weights.values()) or [0.0])
        yield "term_best", given_term.max(axis=1)
        yield "term_any", 1 - np.prod(1 - given_term, axis=1)
        yield "term_mean", given_term @ weight / (weight @ (holders > 0) or 1)
        yield "term_count", (given_term > 0).sum(axis=1).astype(np.float64)
        # How much of each hit the query accounts for, which BM25 does not ask.
        covered = holds.sum(axis=1) / [len(terms) or 1 for terms in keywords]
        yield "near_covered", votes.share((covered * self._near_scores) ** 2)

    def _of_history(self) -> Features:
        votes, ages = self.history, self._ages(self.history)
        last = votes.first()
        counts = votes.total()
        memory = votes.total(ages**-0.5)
        yield "history_level", memory
        yield "history_bll", memory / (memory.sum() or 1)
        yield "history_share", counts / (len(votes) + 1)
        yield "history_recent", votes.share(0.7**votes.ranks)
        yield "history_lately", votes.share(0.95**votes.ranks)
        yield "history_posts_since", np.where(last < len(votes), last, 1_000).astype(np.float64)
        yield "history_seconds_since", np.append(ages, 1e12)[last]
        yield "user_posts", len(votes)
        yield "user_idle", float(ages[0]) if len(votes) else 1e12
        yield "user_size", float(votes.sizes[:30].mean()) if len(votes) else 0
        yield "user_novelty", float((counts == 1).sum()) / max(len(votes.tags), 1)
        latest = [set(card.tags) for card in votes.cards[:12]]
        repeats = [len(a & b) / len(a) for a, b in zip(latest, latest[1:], strict=False)]
        # Whether the user's latest tags were ones that they used in the few dozen posts before.
        recent, earlier = votes.total(votes.ranks < 10), votes.total((votes.ranks >= 10) & (votes.ranks < 60))
        yield (
            "user_habit",
            float(recent @ earlier) / (max(recent.sum(), 1) * max(min(len(votes) - 10, 50), 1)),
        )
        yield "user_repeats", sum(repeats) / (len(repeats) + 1)

    def _of_shelves(self) -> Features:
        """The posts of the same item, of the same site, and with a tag that is already chosen."""
        for name, votes in (("item", self.item), ("host", self.host), ("alike", self.alike)):
            yield f"{name}_share", votes.total() / (len(votes) + 1)
            yield f"{name}_posts", len(votes)
        yield "item_recent", self.item.share(1 / (self.item.ranks + 2.0))
        yield "item_agreement", self.item.agreement()
        yield "near_agreement", self.near.agreement()
        mine = np.array([card.user == self._user for card in self.host.cards], np.float64)
        yield "host_own_share", self.host.total(mine) / (mine.sum() + 1)

    def _of_company(self) -> Features:
        """How well the tag goes with the chosen tags, and with the other likely ones."""
        chosen = (np.arange(len(self.promise)) < self._chosen).astype(np.float64)
        likely = _of_best(self.promise) ** 2
        yield "chosen", self._chosen
        yield "promise", _of_best(self.promise)
        yield "near_with_chosen", self.near.share(self.near.of_posts(chosen) ** 2 * self._near_scores**2)
        yield "near_company", self.near.company(likely)
        yield "history_company", self.history.company(likely)
        # The user's earlier posts whose tags are those that other people give to posts like this one.
        topic = _of_best(np.asarray(self.features["near_square"]) + self.features["item_share"])
        yield "history_on_topic", self.history.share(self.history.of_posts(topic) ** 2)


def of_words(
    tags: Sequence[str], query: TagQuery, reading: Reading, glossary: Glossary, ballot: Ballot
) -> Features:
    """How the tags are used, and how they stand in the post's own words."""
    own, public = ([usage.get(tag, UNUSED) for tag in tags] for usage in (glossary.own, glossary.public))
    own_posts, own_mentions = (
        np.array([each.posts for each in own]),
        np.array([each.mentions for each in own]),
    )
    posts = np.maximum(own_posts, [each.posts for each in public])
    mentions = np.maximum(own_mentions, [each.mentions for each in public])
    yield "tag_posts", posts
    yield "tag_share", posts / (reading.visible.posts + 1)
    yield "tag_own_posts", own_posts
    yield "tag_ownership", own_posts / (posts + 1)
    yield "tag_literal", (mentions + 0.3) / (posts + 1)
    yield "site_literal", float(np.mean(mentions / (posts + 1)))
    near = np.array([ballot.features["near_count"][ballot.numbers.get(tag, -1)] for tag in tags])
    yield "near_of_tag", near / (posts + 1)
    yield "near_lift", near / (len(ballot.near) + 1) * (reading.visible.posts + 1) / (posts + 3)
    yield "terms", len(reading.counts)

    forms = {
        tag: form for form in sorted(reading.phrases() & glossary.keys.keys()) for tag in glossary.keys[form]
    }
    named = np.zeros((len(tags), 7))
    title, text = set(reading.title_terms), reading.counts
    overlap = np.zeros((len(tags), 2))
    for at, tag in enumerate(tags):
        if not tag.isalnum() and len(terms := query.analyzer.terms(words(tag))) > 1:
            overlap[at] = (
                sum(t in title for t in terms) / len(terms),
                sum(t in text for t in terms) / len(terms),
            )
        if form := forms.get(tag) or (not posts[at] and query.analyzer.form(tag)):
            places = [part.get(form) for part in (reading.title, reading.text, reading.link)]
            named[at, :3] = [0 if place is None else 1 / (1 + place[0] / 10) for place in places]
            named[at, 3] = next((place[1] for place in places if place), 0)
            named[at, 4] = reading.counts.get(form, 0)
            named[at, 5] = reading.visible.terms.get(form, -1)
            named[at, 6] = any(form != other and form[:-1] in other for other in forms.values())
    yield from zip(
        ("in_title", "in_text", "in_link", "phrase_words", "word_count", "word_posts", "in_longer_tag"),
        named.T,
        strict=True,
    )
    # How often the word, once in a post, became its tag.
    yield "word_led_to_tag", np.where(named[:, 5] > 0, (mentions + 0.2) / (np.abs(named[:, 5]) + 1), -1)
    yield "parts_in_title", overlap[:, 0]
    yield "parts_in_text", overlap[:, 1]
    yield "tags_named", len(forms)
    # Whether words of this kind of post tend to become tags, for the tags too rare to tell by themselves.
    known = named[:, 5] > 0
    led = np.minimum(mentions[known] / named[known, 5], 1)
    yield "words_led_to_tags", float(led.mean()) if len(led) else -1
    yield "tag_length", np.array([len(tag) for tag in tags], np.float64)


def table(
    tags: Sequence[str], ballot: Ballot, of_tags: Features
) -> tuple[tuple[str, ...], NDArray[np.float32]]:
    """The features' names, and a row for each tag."""
    places = np.array([ballot.numbers.get(tag, -1) for tag in tags], np.intp)
    columns: dict[str, Any] = {
        name: values[places] if isinstance(values, np.ndarray) else values
        for name, values in ballot.features.items()
    }
    columns.update(of_tags)
    rows = np.empty((len(tags), len(columns)), np.float32)
    for at, values in enumerate(columns.values()):
        rows[:, at] = values
    return tuple(columns), rows


def _of_best(values: Floats) -> Floats:
    return values / (values.max() or 1)
