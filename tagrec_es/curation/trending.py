"""Finds the tags that more people use lately than usual.

The people who used a tag in the latest period are compared with those of eight earlier periods, by Dunning's
log-likelihood ratio. The score is ln(1 + the odds of a rise), with the tag's share of all uses as the prior.
So a rarer tag needs more evidence to come first, since among many rare tags some always rise by chance.

A person counts once for a tag in a period, however many posts or spellings they give.
"""

from __future__ import annotations

from collections.abc import Iterator
from statistics import median_high
from typing import NamedTuple

import numpy as np

from tagrec_es import ranking
from tagrec_es.items.vocabulary import HashedVocabulary
from tagrec_es.post import tag_key
from tagrec_es.results import Reason, TagSuggestion, marked_public
from tagrec_es.schema.records import POST
from tagrec_es.snapshot.arrays import CooPairs, Floats, Ints, first_of_each, unique_inverse
from tagrec_es.snapshot.columns import DAY
from tagrec_es.snapshot.snapshot import Snapshot

_AGES = 9
"""How many periods are read. The latest has the age 0, and the others show what is usual."""
_LEAST_PEOPLE = 3
"""A tag needs this many people, so that no account can make it rise alone."""
_LEAST_RATIO = 1.92
"""This log-likelihood ratio is the usual 5% level of Dunning's test."""
_LEAST_RISE = 1.5
"""A tag must have over this many times its usual people. On a large site, a slight rise is no chance."""
_FULL_VOTES = 20
"""A person who gives more tags than this in a period shares this many votes among them."""


class Period(NamedTuple):
    """A length of time over which people are counted."""

    name: str
    days: int
    step: int
    """The days between the ends of two periods. A day is compared with the same day of earlier weeks."""
    enough: int
    """If this many people gave tags in the latest period, no longer period is looked at."""


_PERIODS = Period("24 hours", 1, 7, 300), Period("7 days", 7, 7, 40), Period("30 days", 30, 30, 0)
"""A quiet site has too few people in a short period to show a rise, so longer ones are compared too."""


class _Trend(NamedTuple):
    tag: int
    """The snapshot's index of the tag."""
    score: float
    newest: float
    period: Period
    people: int
    usual: int


def trending_tags(
    snapshot: Snapshot, vocabulary: HashedVocabulary, limit: int, now: float
) -> list[TagSuggestion]:
    """Return the tags that are rising, as `Recommender.trending_tags` describes."""
    best: dict[int, _Trend] = {}
    for period in _PERIODS:
        uses = _Uses(snapshot, vocabulary, period, now)
        for trend in uses.trends():
            if trend.tag not in best or trend.score > best[trend.tag].score:
                best[trend.tag] = trend
        if uses.people[0] >= period.enough:
            break
    trends = list(best.values())
    scores, newest = np.array([one.score for one in trends]), np.array([one.newest for one in trends])
    order = ranking.order(scores, newest, vocabulary.resolve(snapshot.tags.ids[list(best)]))
    return [_suggestion(snapshot, vocabulary, trends[position]) for position in order[:limit]]


class _Uses:
    """Who gave which tag in which period. Each tag, user and age are listed together once."""

    def __init__(self, snapshot: Snapshot, vocabulary: HashedVocabulary, period: Period, now: float) -> None:
        ends = now - DAY * period.step * np.arange(_AGES)
        starts, stops = (
            np.array([*map(snapshot.posts_until, at)]) for at in (ends - DAY * period.days, ends)
        )
        rows = snapshot.timeline.between(starts, stops)
        ages, posts = rows.where(snapshot.kind.take(rows.column) == POST)
        of_post, tags = vocabulary.tag_uses(snapshot, CooPairs(np.arange(len(posts)), posts))
        self._period, self._given, self._times = period, tags, snapshot.time.take(posts).take(of_post)

        # A voter is a person in one period.
        voters = snapshot.user.take(posts).astype(np.int64) * _AGES + ages
        self._tag, voters, _ = CooPairs(tags, voters.take(of_post)).counted()
        self._user, self._age = np.divmod(voters, _AGES)
        distinct, voter = unique_inverse(voters, len(snapshot.users) * _AGES)
        self._votes = np.minimum(_FULL_VOTES / np.bincount(voter), 1).take(voter)
        self.people = np.bincount(distinct % _AGES, minlength=_AGES)
        """How many people gave any tag in each period."""

    def trends(self) -> Iterator[_Trend]:
        """Yield the tags whose rise passes the test."""
        is_common = np.bincount(self._tag, self._age == 0) >= _LEAST_PEOPLE
        if not (is_common.any() and self.people[1:].any()):
            return
        tags, kept = np.flatnonzero(is_common), is_common.take(self._tag)
        rows, ages = (is_common.cumsum() - 1).take(self._tag[kept]), self._age[kept]
        counts = np.bincount(rows * _AGES + ages, minlength=len(tags) * _AGES).reshape(-1, _AGES)
        lately, before = _without_regulars(rows, self._user[kept], ages, self._votes[kept])
        odds, shares = self._usual_odds(counts), np.bincount(rows, self._votes[kept]) / self._votes.sum()
        ratios = ranking.round_scores(_log_likelihood_ratios(lately, before, odds))
        scores = ranking.round_scores(np.logaddexp(0, ratios + np.log(shares)))
        oldest, newest = np.flatnonzero(self.people)[-1], np.full(len(is_common), -np.inf)
        np.maximum.at(newest, self._given, self._times)
        has_risen = counts[:, 0] > _LEAST_RISE * odds * counts[:, 1:].sum(axis=1)
        for row in np.flatnonzero(has_risen & (lately >= _LEAST_PEOPLE) & (ratios > _LEAST_RATIO)):
            tag, (people, *earlier) = int(tags[row]), counts[row, : oldest + 1].tolist()
            if people > (usual := median_high(earlier)):
                yield _Trend(tag, float(scores[row]), newest[tag], self._period, people, usual)

    def _usual_odds(self, counts: Ints) -> Floats:
        """Return the odds that a use of each tag falls in the latest period, if the tag is not rising.

        They are higher if the rest of the site has grown. One is added to each period's other people.
        """
        others = self.people - counts + (self.people > 0)
        growth: Floats = np.maximum(others[:, 0] / others[:, 1:].sum(axis=1), 1 / (_AGES - 1))
        return growth


def _without_regulars(tags: Ints, users: Ints, ages: Ints, votes: Floats) -> tuple[Floats, Floats]:
    """Sum each tag's latest votes and its earlier ones, without those of its most regular user.

    Otherwise an account could bury a tag by dating a post into each earlier period.
    """
    _, firsts, pair = np.unique(tags.astype(np.int64) << 31 | users, return_index=True, return_inverse=True)
    lately, before = (np.bincount(pair, votes * part).round(9) for part in (ages == 0, ages > 0))
    tags, ranks = tags.take(firsts), np.lexsort((-lately, -before)).argsort()
    counts = ~(first_of_each(tags, ranks) & (before > 1))
    lately_sums, earlier_sums = (np.bincount(tags, part * counts).round(6) for part in (lately, before))
    return lately_sums.astype(np.float64), earlier_sums.astype(np.float64)


def _log_likelihood_ratios(lately: Floats, before: Floats, odds: Floats) -> Floats:
    """Return the evidence that each tag's odds of a use in the latest period are above the usual odds."""
    expected_before = np.maximum(lately + before, 1e-9) / (1 + odds)

    def term(seen: Floats, expected: Floats) -> Floats:
        return seen * np.log(np.where(seen > 0, seen / expected, 1))

    ratios = term(lately, odds * expected_before) + term(before, expected_before)
    return np.where(lately > odds * before, ratios, 0)


def _suggestion(snapshot: Snapshot, vocabulary: HashedVocabulary, trend: _Trend) -> TagSuggestion:
    counts = {"used-lately": trend.people, "used-usually": trend.usual}
    reasons = (marked_public(Reason(kind, count, trend.period.name)) for kind, count in counts.items())
    return TagSuggestion(_spelling(snapshot, vocabulary, trend.tag), trend.score, tuple(reasons))


def _spelling(snapshot: Snapshot, vocabulary: HashedVocabulary, tag: int) -> str:
    """Return a tag's name on the saved list, or else the spelling that the most people give it."""
    table, post = snapshot.tag_table, int(snapshot.by_tag.last(np.array([tag]))[0])
    key = table.key(int(snapshot.spellings_of[post][snapshot.tags_of[post] == tag][0]))
    if listed := vocabulary.source.tags.get(vocabulary.source.aliases.get(key, key)):
        return listed.name
    [of_stem] = table.spellings(table.tag_stems([key])).values()
    return min((-one.people, -one.posts, name) for name, one in of_stem.items() if tag_key(name) == key)[2]
