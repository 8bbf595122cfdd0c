"""Fetches the evidence, picks the candidates, and asks the model how likely each is."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from tagrec_es.ranker.model import Model
from tagrec_es.results import Reason
from tagrec_es.schema.ids import item_hash
from tagrec_es.stores.evidence import Evidence, Lookup
from tagrec_es.tags.aliases import with_aliases
from tagrec_es.tags.glossary import UNUSED, Glossary
from tagrec_es.tags.learned.ballot import NEIGHBOURS, Ballot
from tagrec_es.tags.learned.features import FEATURES, table
from tagrec_es.tags.learned.length import best_length
from tagrec_es.tags.learned.reading import Reading
from tagrec_es.tags.method import TagMethod, TagQuery, counted

_QUERY_TERMS = 25
_CANDIDATES = 36
_POPULAR = 30
_ALLOWED = 200
_NEW_WORDS = 8


def shipped() -> Model:
    """Return the tag ranker that comes with the package."""
    return Model.shipped("tags", FEATURES)


class Learned(TagMethod):
    def __init__(self, query: TagQuery, model: Model) -> None:
        super().__init__(query)
        self._model = model
        self._reading = Reading(query)

    def lookup(self) -> Lookup:
        query = self.query
        return Lookup(
            query.user,
            self._reading.query,
            pooled=_QUERY_TERMS,
            community=NEIGHBOURS,
            others_only=True,
            personal=40,
            history=120,
            item=None if query.item is None else item_hash(query.item),
            same_item=100,
            host=self._reading.host,
            same_host=20,
            tags=sorted(with_aliases(set(query.chosen), query.filters.aliases))[:20],
            same_tags=50,
            phrases=self._reading.phrases,
            prefix=query.filters.prefix,
            popular=_POPULAR,
            popular_as_last_resort=not query.filters.prefix,
        )

    def candidates(self, evidence: Evidence) -> Collection[str]:
        filters = self.query.filters
        self._ballot = ballot = Ballot(self.query, evidence)
        tags = list(ballot.numbers)
        ordered = [tags[at] for at in np.argsort(-ballot.promise[:-1], kind="stable").tolist()]
        ordered = [tag for tag in ordered if tag not in self.query.chosen]
        # The unfiltered best come too, so that a filter does not change the score of a tag that it keeps.
        picked = ordered[:_CANDIDATES]
        if filters.only_mine:
            mine = {
                tag
                for votes in (ballot.own, ballot.history)
                for record in votes.records
                for tag in record.tags
            }
            ordered = [tag for tag in ordered if tag in mine]
        picked += islice(filter(filters.admits, ordered), _CANDIDATES)
        picked += [*evidence.popular, *evidence.own_popular, *sorted(filters.allow or ())[:_ALLOWED]]
        self._aliased = self._named_by_alias()
        picked += [*self._aliased, *sorted(filters.completions)[:_ALLOWED]]
        self._picked = picked
        return picked

    def _named_by_alias(self) -> dict[str, str]:
        """The tags whose aliases the post mentions, though nobody may have used those, with their forms."""
        form, phrases = self.query.analyzer.tag_stem, set(self._reading.phrases)
        return {
            tag: its for alias, tag in self.query.filters.aliases.items() if (its := form(alias)) in phrases
        }

    def examine(self, glossary: Glossary) -> tuple[list[str], tuple[str, ...], NDArray[np.float32]]:
        """The candidates, the features' names, and a row of features for each candidate."""
        query, reading = self.query, self._reading
        self._named = {tag: form for form in reading.phrases for tag in sorted(glossary.keys.get(form, ()))}
        exists = self._ballot.numbers.keys() | glossary.public.keys() | glossary.own.keys()
        self._named = {tag: form for tag, form in self._aliased.items() if tag in exists} | self._named
        if query.filters.new_tags:
            self._named |= islice(self._coined(glossary), _NEW_WORDS)
        tags = [tag for tag in self._picked if tag in exists] + list(self._named)
        tags = [tag for tag in dict.fromkeys(tags) if tag not in query.chosen]
        if not tags:
            return [], (), np.zeros((0, 0), np.float32)
        return tags, *table(tags, self._named, self._ballot, reading, glossary)

    def _coined(self, glossary: Glossary) -> Iterator[tuple[str, str]]:
        """The title's words that are nobody's tag, each with its form."""
        analyzer = self.query.analyzer
        for word in self._reading.title_words:
            if (
                len(word) > 1
                and analyzer.terms([word])
                and (form := analyzer.tag_stem(word)) in self._reading.title
                and form not in glossary.keys
            ):
                yield self.query.filters.key(word), form

    def score(self, evidence: Evidence, glossary: Glossary) -> Mapping[str, float]:
        tags, names, rows = self.examine(glossary)
        chances = self._model.predict(names, rows)
        self._expected = float(chances.sum())
        return dict(zip(tags, chances.tolist(), strict=True))

    def length(self, scores: Sequence[float], limit: int) -> int:
        # Someone who is typing has said that the tag is among these, however unlikely each was before.
        return limit if self.query.filters.prefix else best_length(scores[:limit], self._expected)

    def explain(self, tag: str, evidence: Evidence, glossary: Glossary) -> Iterable[Reason]:
        ballot = self._ballot
        own_similar, community_similar = (
            sum(tag in hit.record.tags for hit in hits if hit.score >= ballot.similar)
            for hits in (evidence.personal, evidence.community)
        )
        reasons = [Reason("named")] if tag in self._named else []
        reasons += counted(
            own_similar=own_similar,
            own_history=0 if own_similar else glossary.own.get(tag, UNUSED).posts,
            same_item=sum(tag in record.tags for record in evidence.same_item),
            community_similar=community_similar,
            same_site=sum(tag in record.tags for record in evidence.same_host),
            with_chosen=sum(tag in record.tags for record in evidence.same_tags),
        )
        return reasons or counted(popular_tag=glossary.public.get(tag, UNUSED).posts)
