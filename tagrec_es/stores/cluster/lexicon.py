"""How tags are used and spelt: asked of the cluster by form, and remembered for a short while."""

from __future__ import annotations

import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from tagrec_es.post import tag_key
from tagrec_es.schema.ids import long_hash
from tagrec_es.schema.records import TagAssignment
from tagrec_es.stores.cluster import documents
from tagrec_es.stores.cluster.index import FRESH, Index
from tagrec_es.stores.cluster.queries import aggregate, commonest, term
from tagrec_es.stores.cluster.transport import Json
from tagrec_es.stores.evidence import Question, Usage, count_uses

_COMMON = 500
_COMMON_FOR = 300.0
"""A tag on that many posts is dear to count and slow to change, so its counts last this many seconds."""

_MAX_PATTERN = 900


class Lexicon:
    """The public usage of the tags that were asked about lately, kept in step with this process's writes.

    Only counts outlast `FRESH`: after that, a tag must be on a post just fetched to be known at all.
    """

    def __init__(self, index: Index) -> None:
        self._index = index
        self._lock = threading.Lock()
        self._usage: Usage = {}
        self._read: dict[str, float] = {}  # When each form was asked about, whether or not it is in use.
        self._swept = time.monotonic()
        self._writers = 0
        self._writes = 0

    def knows(self, form: str) -> bool:
        return form in self._usage

    @contextmanager
    def writing(self) -> Iterator[list[TagAssignment | None]]:
        """Around a write. List in it the new public labels, or None if any may have gone."""
        labels: list[TagAssignment | None] = []
        with self._lock:
            self._writers += 1
        try:
            yield labels
        except BaseException:
            labels.append(None)
            raise
        finally:
            with self._lock:
                self._writers -= 1
                self._writes += 1
                for label in labels:
                    if label is None:
                        self._usage, self._read = {}, {}
                    elif label.form in self._read:
                        count_uses(self._usage, label.form, label.spelling, label.mentioned, 1)

    def describe(self, questions: Sequence[Question]) -> None:
        """Answers in at most one round trip."""
        with self._lock:
            self._sweep()
            writes = None if self._writers else self._writes
            unknown = [self._recall(question) for question in questions]
        public = sorted(set().union(*unknown))
        searches = {("public", 0): _labels({"terms": {"forms": public}}, "labels", public)} if public else {}
        for at, question in enumerate(questions):
            evidence = question.evidence
            if evidence.user is not None and question.forms and not evidence.own_usage_is_whole:
                searches["own", at] = _labels(
                    term("owner", long_hash(evidence.user)), "own_labels", question.forms
                )
            if question.users and question.forms:
                searches["users", at] = _users(question.forms, question.users)
        if not searches:
            return
        asked = time.monotonic()
        found: Usage = {}
        for (kind, at), reply in zip(searches, self._index.search(list(searches.values())), strict=True):
            evidence = questions[at].evidence
            labels = [label for name in reply.aggregations for label in reply.buckets(name)]
            if kind == "users":
                for label in labels:
                    key = tag_key(documents.read_label(label["key"])[1])
                    users = {user["key"] for user in label["users"]["buckets"]}
                    evidence.users[key] = users.union(evidence.users.get(key, ()))
            else:
                documents.add_usage(found if kind == "public" else evidence.own_usage, labels)
        for question, forms in zip(questions, unknown, strict=True):
            question.evidence.public_usage |= {form: found[form] for form in forms if form in found}
        with self._lock:
            if writes == self._writes and not self._writers:  # Or the answer may be from before a write.
                for form in public:
                    self._usage.pop(form, None)
                self._usage |= found
                self._read |= dict.fromkeys(public, asked)

    def _recall(self, question: Question) -> set[str]:
        """Fills in what is remembered, and returns the forms that are not."""
        unknown: set[str] = set()
        fetched: set[str] | None = None
        fresh_since = time.monotonic() - FRESH
        for form in question.forms:
            spellings = self._usage.get(form, {})
            if self._read.get(form, fresh_since) <= fresh_since:
                if fetched is None:
                    fetched = {key for record in question.evidence.records() for key in record.tags}
                spellings = {tag: uses for tag, uses in spellings.items() if tag_key(tag) in fetched}
                if sum(uses.posts for uses in spellings.values()) < _COMMON:
                    unknown.add(form)
                    continue
            if spellings:
                question.evidence.public_usage[form] = spellings
        return unknown

    def _sweep(self) -> None:
        now = time.monotonic()
        if now - self._swept > FRESH:
            self._swept = now
            for form, read in list(self._read.items()):
                common = sum(uses.posts for uses in self._usage.get(form, {}).values()) >= _COMMON
                if now - read > (_COMMON_FOR if common else FRESH):
                    del self._read[form]
                    self._usage.pop(form, None)


def _labels(query: Json, field: str, forms: Collection[str]) -> Json:
    """Counts the labels that start with any of the forms, which hold no quote and no space."""
    patterns: list[list[str]] = [[]]
    length = 0
    for form in forms:
        length += 2 * len(form) + 3 if not form.isascii() else len(form) + 3
        if length > _MAX_PATTERN:
            patterns.append([])
            length = 2 * len(form) + 3
        patterns[-1].append(f'"{form}"')
    aggregations = {
        str(n): commonest(field, include=f"({'|'.join(each)}) .*") for n, each in enumerate(patterns)
    }
    return aggregate(query, aggregations)


def _users(forms: Collection[str], enough: int) -> Json:
    search = _labels({"terms": {"forms": list(forms)}}, "labels", forms)
    for labels in search["aggs"].values():
        labels["aggs"] = {"users": {"terms": {"field": "owner", "size": enough}}}
    return search
