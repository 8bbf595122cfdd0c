"""Says why the default method suggests a tag. Each reason states only what the fetched evidence shows."""

from __future__ import annotations

from collections.abc import Iterator

from tagrec_es.results import Reason, marked_public
from tagrec_es.schema.analysis import joined_words, words
from tagrec_es.tags.learned.candidates import TagCandidates
from tagrec_es.tags.learned.evidence import CHOSEN_POSTS, ITEM_POSTS, SITE_POSTS
from tagrec_es.tags.learned.mentions import Clarity
from tagrec_es.tags.method import count_tagged, counted_among, counted_reasons
from tagrec_es.tags.query import TagQuery
from tagrec_es.tags.statistics import UNUSED


def reasons(query: TagQuery, candidates: TagCandidates, shown_key: str) -> list[Reason]:
    """Return the reasons for one tag, strongest kind first. A tag's variants count as the tag."""
    key, evidence, statistics = (
        candidates.variants.first(shown_key),
        candidates.evidence,
        candidates.statistics,
    )
    own_similar, community_similar = (count_tagged(posts, key) for posts in evidence.similar_posts())
    found = [
        *_mention(candidates, key, shown_key),
        *_description(query, candidates, key),
        *counted_reasons(
            own_similar=own_similar, own_history=0 if own_similar else statistics.own.get(key, UNUSED).posts
        ),
        *counted_among("same-item", evidence.same_item, key, ITEM_POSTS),
        *counted_reasons(community_similar=community_similar),
        *_same_site(candidates, key),
        *counted_among("with-chosen", evidence.with_chosen, key, CHOSEN_POSTS),
    ]
    if meaning := candidates.meaning:
        if not (own_similar or community_similar):
            found += counted_reasons(near_in_meaning=count_tagged(meaning.similar_posts(), key))
        if key not in candidates.mentioned and meaning.is_close(key):
            found.append(Reason("close-meaning"))
    found = found or counted_reasons(popular_tag=statistics.public.get(key, UNUSED).posts)
    return found or [Reason("listed")] * query.is_listed(shown_key)


def _mention(candidates: TagCandidates, key: str, shown_key: str) -> Iterator[Reason]:
    if mention := candidates.mentioned.get(key):
        quoted, only_in_link = candidates.text.quote(mention.stem, mention.form)
        is_exact = candidates.clarity[key] == Clarity.EXACT and mention.form == joined_words(shown_key)
        subject = "" if is_exact else quoted
        yield marked_public(Reason("in-link" if only_in_link else "named", subject=subject))
    elif match := candidates.listed.by_name_words.get(key):
        term = match.terms[0]
        quoted, only_in_link = candidates.text.quote(term, min(candidates.text.forms(term), key=len))
        yield marked_public(Reason("in-link" if only_in_link else "part-named", subject=quoted))


def _description(query: TagQuery, candidates: TagCandidates, key: str) -> Iterator[Reason]:
    """Quote the weightiest word that a tag's description shares with the post."""
    if match := candidates.listed.by_description.get(key):
        term, saved = match.terms[0], query.filters.vocabulary.tags
        names = query.filters.aliases.expand(candidates.variants.group(key))
        described = words(" ".join(saved[name].description for name in sorted(names) if name in saved))
        subject = next((word for word in described if query.analyzer.terms([word]) == [term]), term)
        yield marked_public(Reason("described", subject=subject))


def _same_site(candidates: TagCandidates, key: str) -> list[Reason]:
    """Count the tag on the posts of the narrowest site that has any. They are that site's newest posts."""
    found = candidates.evidence.same_site
    if not found.posts:
        return []
    site = found.sites[0]  # This is a part of the caller's own link.
    posts = found.posts[: found.sites.count(site)]
    return list(map(marked_public, counted_among("same-site", posts, key, SITE_POSTS, site)))
