"""Finds the groups of tags that probably mean one thing.

Each tag starts as a group of its own. Then each kind of evidence joins groups in turn, the surest kind first:
the vocabulary's aliases, separators, Turkish capitals, plurals, accents, slips of the keyboard and, with an
encoder, synonyms.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from tagrec_es.curation.counting import commonest_first, count_tags
from tagrec_es.curation.forms import is_same_word_unaccented, joined, spaced, unaccented, with_turkish_case
from tagrec_es.curation.groups import Group, Link, join
from tagrec_es.curation.plurals import are_two_acronyms, english_singulars, regular_singulars
from tagrec_es.curation.slips import WordCounter, slip_links
from tagrec_es.curation.synonyms import synonym_links
from tagrec_es.meaning.encoder import Encoder
from tagrec_es.post import tag_key
from tagrec_es.results import TagInfo
from tagrec_es.schema.analysis import Analyzer, words
from tagrec_es.schema.retrieval import SimilarPosts
from tagrec_es.snapshot.views import Views
from tagrec_es.stores.protocol import Store
from tagrec_es.vocabulary import Vocabulary

_SEPARATORS, _CAPITALS, _PLURAL, _ACCENTS = 0.95, 0.95, 0.9, 0.85
"""The confidence of each kind of link. Slips and synonyms have lower ones."""
_TERMS_AT_ONCE = 200


def duplicate_tags(
    views: Views, analyzer: Analyzer, vocabulary: Vocabulary, encoder: Encoder | None, user: str | None
) -> list[list[TagInfo]]:
    """Return the groups among the public tags or a user's, as `Recommender.duplicate_tags` describes."""
    tags = count_tags(views, user)
    count_words = partial(_posts_that_mention, views.store, analyzer, user)
    return find_duplicates(tags, vocabulary, analyzer, count_words, encoder)


def find_duplicates(
    tags: Sequence[TagInfo],
    vocabulary: Vocabulary,
    analyzer: Analyzer,
    count_words: WordCounter,
    encoder: Encoder | None,
) -> list[list[TagInfo]]:
    """Return the groups among some counted tags, surest first, each with the tag to keep first."""
    groups, language = _starting_groups(tags, vocabulary), analyzer.analysis.language
    groups = join(groups, _separator_links(groups))
    groups = join(groups, _capital_links(groups))
    groups = join(groups, _plural_links(_by_form(groups), language))
    groups = join(groups, _accent_links(_by_form(groups), language))
    groups = join(groups, slip_links(_by_form(groups), count_words))
    if encoder:
        groups = join(groups, synonym_links(groups, encoder, analyzer, count_words))
    found = [group for group in groups if any(info.posts for info in group.others)]
    found.sort(key=lambda group: (-group.confidence, -group.posts, group.kept.tag))
    return [
        [group.kept, *sorted((info for info in group.others if info.posts), key=commonest_first)]
        for group in found
    ]


def _starting_groups(tags: Iterable[TagInfo], vocabulary: Vocabulary) -> list[Group]:
    """Return a group for each of the vocabulary's tags with its aliases, and one for each other tag.

    Blocked tags are left out, because merging one into another tag would undo its block.
    """
    by_key = ((tag_key(info.tag), info) for info in tags)
    unlisted = {key: info for key, info in by_key if vocabulary.resolve(key) not in vocabulary.blocked}
    groups = []
    for key, tag in vocabulary.tags.items():
        if tag.blocked:
            continue
        kept = replace(unlisted.pop(key, TagInfo("", 0, 0)), tag=tag.name)
        aliases = [unlisted.pop(alias) for alias in map(tag_key, tag.aliases) if alias in unlisted]
        groups.append(Group(kept, aliases, _forms(tag.name, *tag.aliases), is_listed=True))
    return groups + [Group(info, [], _forms(info.tag)) for info in unlisted.values()]


def _forms(*names: str) -> dict[str, str]:
    return {joined(words): words for words in map(spaced, names)}


def _by_form(groups: Iterable[Group]) -> dict[str, Group]:
    """Return the group of each joined form. If several have it, the preferred one does."""
    by_form: dict[str, Group] = {}
    for group in groups:
        for form in group.forms:
            by_form[form] = min(by_form[form], group, key=Group.preference) if form in by_form else group
    return by_form


def _separator_links(groups: Collection[Group]) -> Iterator[Link]:
    by_form = _by_form(groups)
    for group in groups:
        for form in group.forms:
            if by_form[form] is not group:
                yield Link(group, by_form[form], _SEPARATORS)


def _capital_links(groups: Iterable[Group]) -> Iterator[Link]:
    """Link the tags that differ only in case by Turkish rules, which give them different keys.

    Only a tag with a Turkish letter can be such a tag's twin, so this holds in a store of any language.
    """
    first: dict[str, Group] = {}
    for group in sorted(groups, key=Group.preference):
        if (base := first.setdefault(with_turkish_case(group.kept.tag), group)) is not group:
            yield Link(group, base, _CAPITALS)


def _plural_links(by_form: Mapping[str, Group], language: str) -> Iterator[Link]:
    for form, group in by_form.items():
        if language == "english":
            singulars = english_singulars(group.forms[form])
        else:
            singulars = regular_singulars(form, language)
        for base in filter(None, map(by_form.get, singulars)):
            if not are_two_acronyms(group.kept.tag, base.kept.tag):
                yield Link(group, base, _PLURAL)


def _accent_links(by_form: Mapping[str, Group], language: str) -> Iterator[Link]:
    for form, group in by_form.items():
        if (plain := by_form.get(unaccented(form), group)) is not group:
            is_commoner = group.preference() < plain.preference()
            if language == "english" or is_same_word_unaccented(form, is_commoner):
                yield Link(plain, group, _ACCENTS)


def _posts_that_mention(
    store: Store, analyzer: Analyzer, user: str | None, some_words: Collection[str]
) -> dict[str, int]:
    """Return how many of the posts that a user can see have each word in their title or text."""
    terms = {word: found[0] for word in some_words if (found := analyzer.terms(words(word)))}
    listed = sorted(set(terms.values()))
    frequencies: dict[str, int] = {}
    for start in range(0, len(listed), _TERMS_AT_ONCE):
        some = dict.fromkeys(listed[start : start + _TERMS_AT_ONCE], 1.0)
        [matches] = store.retrieve([SimilarPosts(user, some, shared_idf=True)])
        frequencies |= matches.visible.frequencies
    return {word: frequencies.get(terms.get(word, ""), 0) for word in some_words}
