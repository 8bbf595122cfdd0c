"""What the fetched posts say of each tag. The user's private posts count as public ones would."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from tagrec_es import bm25
from tagrec_es.schema.ids import short_hash
from tagrec_es.stores.evidence import Evidence, Hit
from tagrec_es.tags.learned.votes import Floats, Votes
from tagrec_es.tags.method import TagQuery

NEIGHBOURS = 80

Features = Iterator[tuple[str, Floats | float]]
"""Each is one value a tag or, where it describes the post, the user or the site, one value for all."""

_DAY = 86_400
_PROMISING = "near_sharp own_square history_bll history_recent item_share host_share alike_share"


class Ballot:
    """`near` are the best hits of both indices together, and `own` those of the personal one."""

    def __init__(self, query: TagQuery, evidence: Evidence) -> None:
        self._now = query.now
        self._user = -1 if query.user is None else short_hash(query.user)
        self._ideal = sum(evidence.weights.values()) / (1 + bm25.K1) or 1
        """The score of a post of mean length that holds each term once."""
        self.visible = evidence.visible
        self.numbers = {tag: at for at, tag in enumerate(sorted(query.chosen))}
        """Each tag's place in the features. The last place is for a tag on none of the posts."""
        self._chosen = len(self.numbers)
        hits = sorted([*evidence.community, *evidence.personal], key=lambda hit: -hit.score)[:NEIGHBOURS]
        self.similar = 0.3 * hits[0].score if hits else 0
        """The least score of a hit that a reason calls similar."""
        self.near, self._near_scores = self._hits(hits)
        self.own, self._own_scores = self._hits(evidence.personal)
        self.history, self._item, self._host, self._alike = (
            Votes(records, self.numbers)
            for records in (evidence.history, evidence.same_item, evidence.same_host, evidence.same_tags)
        )
        self.features: dict[str, Floats | float] = {}
        self.features.update(self._of_hits("near", self.near, self._near_scores))
        self.features.update(self._of_hits("own", self.own, self._own_scores))
        self.features.update(self._of_terms(evidence.weights))
        self.features.update(self._of_history())
        self.features.update(self._of_shelves())
        shares = np.array([self.features[name] for name in _PROMISING.split()])
        self.promise = _of_best((shares / np.maximum(shares.max(axis=1, keepdims=True), 1e-12)).sum(axis=0))
        """A rough order of the tags, by which the candidates are picked."""
        self.features.update(self._of_company())

    def _hits(self, hits: Sequence[Hit]) -> tuple[Votes, Floats]:
        return Votes([hit.record for hit in hits], self.numbers), np.array([hit.score for hit in hits])

    def _ages(self, votes: Votes) -> Floats:
        return np.maximum(self._now - np.array([record.time for record in votes.records], np.float64), 0) + 1

    def _of_hits(self, name: str, votes: Votes, scores: Floats) -> Features:
        best = float(scores[0]) if len(scores) else 0
        similarity = scores / (best or 1)
        square = similarity * similarity
        recency = square / np.sqrt(self._ages(votes) + _DAY)
        weights = np.array([similarity, square, square * square, 1 / (votes.ranks + 1.0), recency])
        shares = votes.totals(weights / weights.sum(axis=1, keepdims=True))
        for kind, share in zip(("share", "square", "sharp", "ranked", "recent"), shares, strict=True):
            yield f"{name}_{kind}", share
        peak, mass = float(shares[2].max()), float(square.sum())
        yield f"{name}_of_best", shares[2] / (peak or 1)
        yield f"{name}_mass", shares[1] * (mass * (best / self._ideal) ** 2)
        yield f"{name}_best", votes.at_first(similarity, 0)
        yield f"{name}_count", votes.counts
        yield f"{name}_match", best / self._ideal
        yield f"{name}_hits", len(votes)
        yield f"{name}_size", float(votes.sizes @ square) / (mass or 1)
        yield f"{name}_peak", peak

    def _of_terms(self, weights: Mapping[str, float]) -> Features:
        """Each query term's own vote, by the hits whose keywords have it. One rare word may fill the hits."""
        votes, width = self.near, max(len(weights), 1)
        columns = {term: at for at, term in enumerate(weights)}
        keywords = [record.keywords.split() for record in votes.records]
        cells = [
            columns[t] * len(votes) + at for at, terms in enumerate(keywords) for t in terms if t in columns
        ]
        holds = np.zeros((width, len(votes)))
        holds.put(cells, 1)
        holders = holds.sum(axis=1)
        given_term = votes.totals(holds / (holders[:, None] + 1.5))
        weight = np.array(list(weights.values()) or [0.0])
        yield "term_best", given_term.max(axis=0)
        yield "term_any", 1 - (1 - given_term).prod(axis=0)
        yield "term_mean", (weight[:, None] * given_term).sum(axis=0) / (weight @ (holders > 0) or 1)
        yield "term_count", np.sign(given_term).sum(axis=0)
        # How much of each hit the query accounts for, which BM25 does not ask.
        covered = holds.sum(axis=0) / [len(terms) or 1 for terms in keywords]
        yield "near_covered", votes.share((covered * self._near_scores) ** 2)

    def _of_history(self) -> Features:
        votes, ages = self.history, self._ages(self.history)
        memory = votes.total(ages**-0.5)
        yield "history_level", memory
        yield "history_bll", memory / (memory.sum() or 1)
        yield "history_share", votes.counts / (len(votes) + 1)
        yield "history_recent", votes.share(0.7**votes.ranks)
        yield "history_lately", votes.share(0.95**votes.ranks)
        yield "history_posts_since", votes.at_first(votes.ranks, 1_000)
        yield "history_seconds_since", votes.at_first(ages, 1e12)
        yield "user_posts", len(votes)
        yield "user_idle", float(ages[0]) if len(votes) else 1e12
        yield "user_size", float(votes.sizes[:30].sum()) / (min(len(votes), 30) or 1)
        yield "user_novelty", np.count_nonzero(votes.counts == 1) / (votes.uses or 1)
        # Whether the user's latest tags are ones from the few dozen posts before, or from the very last.
        recent = votes.total(votes.ranks < 10)
        earlier = votes.of_posts(recent)[10:60]
        yield "user_habit", float(earlier.sum()) / (recent.sum() * len(earlier) or 1)
        repeats = [
            len(a & b) / len(a) for a, b in pairwise(set(record.tags) for record in votes.records[:12])
        ]
        yield "user_repeats", sum(repeats) / (len(repeats) + 1)

    def _of_shelves(self) -> Features:
        """The posts of the same item, of the same site, and with a tag that is already chosen."""
        for name, votes in (("item", self._item), ("host", self._host), ("alike", self._alike)):
            yield f"{name}_share", votes.counts / (len(votes) + 1)
            yield f"{name}_posts", len(votes)
        yield "item_recent", self._item.share(1 / (self._item.ranks + 2.0))
        yield "item_agreement", self._item.agreement()
        yield "near_agreement", self.near.agreement()
        mine = np.array([record.user == self._user for record in self._host.records], np.float64)
        yield "host_own_share", self._host.total(mine) / (mine.sum() + 1)

    def _of_company(self) -> Features:
        """How well the tag goes with the chosen tags, and with the other likely ones."""
        near, history, likely = self.near, self.history, self.promise**2
        chosen = np.arange(len(likely)) < self._chosen
        yield "chosen", self._chosen
        yield "promise", self.promise
        yield (
            "near_with_chosen",
            near.share((near.of_posts(chosen) * self._near_scores) ** 2),
        )
        yield "near_company", near.company(likely)
        yield "history_company", history.company(likely)
        # The user's earlier posts whose tags are those that other people give to posts like this one.
        topic = np.add(self.features["near_square"], self.features["item_share"])
        yield "history_on_topic", history.share(history.of_posts(topic) ** 2)


def _of_best(values: Floats) -> Floats:
    return values / (float(values.max()) or 1)
