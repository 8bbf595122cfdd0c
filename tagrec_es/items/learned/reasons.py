"""Says why a candidate was chosen. Each reason is read from the same posts that the features counted."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from tagrec_es import ranking
from tagrec_es.items.learned.candidates import CandidateItems
from tagrec_es.items.learned.profile import POSTS_PER_ITEM, known_items
from tagrec_es.items.learned.tf_idf import TermRows
from tagrec_es.items.method import ItemQuery, ReasonReference
from tagrec_es.items.popular import savers_reasons
from tagrec_es.items.verbs import verb_for
from tagrec_es.schema.records import POST
from tagrec_es.snapshot.arrays import (
    CooPairs,
    Floats,
    Ints,
    Mask,
    is_in_sorted,
    join_sorted,
    look_up,
    unique_inverse,
)
from tagrec_es.snapshot.columns import DAY, word_id
from tagrec_es.snapshot.profile import RECENT

Explainer = Callable[[CandidateItems, Ints], dict[int, ReasonReference]]
"""Takes the positions of some chosen candidates, and returns a reason of one kind for each that has one."""

_WEEK = 7 * DAY
_ALIKE = 0.5
"""From this cosine of their first words on, a reader would agree that one item reads like the other."""
_COMMON_SHARE, _COMMON_POSTS = 0.02, 50
"""A word is common if it is on more than this share of the posts, and on more than this many."""

YEARS = frozenset(map(str, range(1800, 2100)))
"""No reader takes a year for a word that two titles have in common."""
_YEAR_HASHES = np.sort(list(map(word_id, YEARS)))


def saved_with(candidates: CandidateItems, chosen: Ints) -> dict[int, ReasonReference]:
    """Name the user's item that leads to a candidate most strongly through the users who have both."""
    co_saves, votes = candidates.co_saves, candidates.votes["nearby"]
    kept = _is_chosen(candidates, chosen).take(votes.candidates).nonzero()[0]
    links = votes.candidates.take(kept), votes.posts.take(kept), candidates.windows.co_save.take(kept)
    found = _strongest_link(candidates, *links, votes.weights.take(kept))
    if rest := [candidate for candidate in chosen.tolist() if candidate not in found]:
        rows, interactions = _interactions_read(candidates, np.array(rest))
        by_user = co_saves.users.argsort(kind="stable")
        theirs, shared = join_sorted(
            candidates.snapshot.user.take(interactions), co_saves.users[by_user], by_user
        )
        found |= _strongest_link(
            candidates, rows[theirs], interactions[theirs], shared, co_saves.strengths[shared]
        )
    return found


def shared_tag(candidates: CandidateItems, chosen: Ints) -> dict[int, ReasonReference]:
    """Name the tag that weighs most in the profile, among those with which a candidate is shown."""
    weights: dict[int, float] = {}
    # One of the user's own tags beats any that others gave to the user's items.
    for bonus, (terms, values) in enumerate((candidates.profile.community_tags, candidates.profile.tags)):
        hashes = candidates.query.vocabulary.resolve(candidates.snapshot.tags.ids[terms])
        weights.update(zip(hashes.tolist(), (values + bonus).tolist(), strict=True))
    found = {candidate: _weightiest_tag(candidates, candidate, weights) for candidate in chosen.tolist()}
    public = _public_tags(candidates.query) if any(found.values()) else None
    return {
        candidate: reason._replace(private=public is not None and reason.tag not in public)
        for candidate, reason in found.items()
        if reason
    }


def _public_tags(query: ItemQuery) -> set[int] | None:
    """Return the hashes of the tags to which the call or the user's public posts and reactions lead.

    Any other tag in a reason tells of something private. The result is None if the user has no such thing.
    """
    snapshot, own = query.snapshot, query.snapshot.by_user[query.user]
    posts = own[snapshot.kind.take(own) == POST]
    own_tags = snapshot.tags_of.gather(posts).column
    if (len(posts), len(own_tags)) == (len(query.profile), len(query.profile.tag_uses.row)) and (
        snapshot.has_rows(query.interests.ids).all()
    ):
        return None
    seeds = known_items(snapshot, query.seeds.items, query.seeds.pages)
    their_posts = snapshot.posts_of.gather(
        np.concatenate([snapshot.item.take(own[-RECENT:]), seeds]), POSTS_PER_ITEM
    )
    tags = snapshot.tags.ids.take(np.concatenate([own_tags, snapshot.tag_uses(their_posts).column]))
    return set(query.vocabulary.resolve(np.unique(np.concatenate([tags, query.seeds.tags]))).tolist())


def _weightiest_tag(
    candidates: CandidateItems, candidate: int, weights: Mapping[int, float]
) -> ReasonReference | None:
    """Name the weightiest of a candidate's shown tags, given the weights of some tags by their hashes."""
    if not (tags := [shown for shown in candidates.describe(candidate).tags or () if shown.tag in weights]):
        return None
    best = max(tags, key=lambda shown: weights[shown.tag])
    return ReasonReference("shared-tag", post=best.post, tag=best.tag)


def similar_text(candidates: CandidateItems, chosen: Ints) -> dict[int, ReasonReference]:
    """Name the user's item whose first words are most like those with which a candidate is shown.

    If the two do not read alike, name the rarest word that they share.
    """
    snapshot, profile = candidates.snapshot, candidates.profile
    if not len(profile.items):
        return {}
    titled = np.array([candidates.describe(candidate).title_index for candidate in chosen.tolist()])
    theirs, own = snapshot.words_of.gather(titled), profile.words_of
    theirs = theirs.where(~is_year(snapshot.words.ids.take(theirs.column)))
    vectors = TermRows.by_idf(theirs, len(chosen), snapshot.by_word, snapshot.post_count)
    own_vectors = TermRows.by_idf(own, len(profile.items), snapshot.by_word, snapshot.post_count)
    # The cosines are rounded, so that the order of adding cannot change which item wins.
    cosines = vectors.pairwise_cosines(own_vectors).round(9)
    likest, best = cosines.argmax(axis=1), cosines.max(axis=1)
    their_use, own_use = np.nonzero(theirs.column[:, None] == own.column)
    kept = their_use[own.row[own_use] == likest[theirs.row[their_use]]]
    rows, shared = theirs.row[kept], theirs.column[kept]
    frequencies, hashes = snapshot.by_word.lengths(shared), snapshot.words.ids.take(shared)
    uncommon = np.bincount(rows[is_uncommon(frequencies, snapshot.post_count)], minlength=len(chosen))
    is_alike, posts = reads_alike(best, uncommon), profile.posts[likest].tolist()
    shared_words: dict[int, tuple[int, ...]] = {}
    for row, _, word in sorted(zip(rows.tolist(), frequencies.tolist(), hashes.tolist(), strict=True)):
        shared_words[row] = (*shared_words.get(row, ()), word)
    return {
        int(chosen[row]): ReasonReference("similar-text", post=posts[row])
        if is_alike[row]
        else ReasonReference("shared-word", post=posts[row], words=words)
        for row, words in shared_words.items()
    }


def is_year(words: Ints) -> Mask:
    """Tell which of some words' hashes are those of years."""
    return is_in_sorted(words, _YEAR_HASHES)


def is_uncommon(counts: Ints | Floats, posts: int) -> Mask:
    """Tell which words say something, unlike a genre, given how many of a site's `posts` have each."""
    return counts <= max(_COMMON_SHARE * posts, _COMMON_POSTS)


def reads_alike(cosines: Floats, shared_words: Ints) -> Mask:
    """Tell which pairs of posts read alike, given their first words' cosine and shared uncommon words."""
    return (cosines >= _ALIKE) & ((shared_words > 1) | (cosines > 0.99))


def popularity(candidates: CandidateItems, chosen: Ints) -> dict[int, ReasonReference]:
    """Count a candidate's savers. If they are few and the last of them is recent, say that instead."""
    snapshot, now = candidates.snapshot, candidates.query.now
    items = candidates.items[chosen]
    ages = (now - snapshot.latest(snapshot.posts_of, items)).tolist()
    found = {}
    for candidate, age, reason in zip(chosen.tolist(), ages, savers_reasons(snapshot, items), strict=True):
        is_new = reason.kind != "popular-item" and 0 <= age <= _WEEK
        found[candidate] = ReasonReference("recent-item") if is_new else reason
    return found


def _is_chosen(candidates: CandidateItems, chosen: Ints) -> Mask:
    return np.bincount(chosen, minlength=len(candidates)) > 0


def _interactions_read(candidates: CandidateItems, chosen: Ints) -> CooPairs:
    """Return the chosen candidates × their newest interactions, and any earlier ones of the neighbours."""
    snapshot, items = candidates.snapshot, candidates.items[chosen]
    votes, theirs = candidates.votes["neighbours"], candidates.neighbourhood.interactions.column
    theirs = np.concatenate([theirs, votes.posts])
    places = look_up(items, np.arange(1.0, len(items) + 1), snapshot.item.take(theirs), len(snapshot.items))
    read = np.unique(
        np.concatenate([theirs[places > 0], snapshot.by_item.gather(items, POSTS_PER_ITEM).column])
    )
    read = read[snapshot.posts.ids.take(read).argsort()]
    return CooPairs(
        join_sorted(snapshot.item.take(read), np.sort(items), chosen[items.argsort()]).column, read
    )


def _largest_of_each(owners: Ints, weights: Floats) -> Ints:
    """Return the position of each owner's largest weight, if it is above 0. The first wins a tie."""
    kept = weights.nonzero()[0]
    kept = kept[np.lexsort((-weights[kept], owners[kept]))]
    return kept[np.diff(owners[kept], prepend=-1) > 0]


def _strongest_link(
    candidates: CandidateItems, owners: Ints, interactions: Ints, co_saves: Ints, weights: Floats
) -> dict[int, ReasonReference]:
    """Name for each candidate the profile's item whose links to it have the largest sum.

    A link is one user's interaction with a candidate, its owner, and their co-save of an item of the profile.
    """
    width, items = len(candidates.profile.items), candidates.co_saves.profile_item.take(co_saves)
    pairs, pair_of = unique_inverse(owners * width + items, len(candidates) * width)
    best = _largest_of_each(pairs // max(width, 1), ranking.round_scores(np.bincount(pair_of, weights)))
    witnesses = np.zeros(len(pairs), np.intp)
    witnesses[pair_of] = np.arange(len(pair_of))
    chosen, kind = witnesses[best], candidates.snapshot.kind
    kinds = zip(
        kind.take(interactions[chosen]).tolist(),
        kind.take(candidates.co_saves.posts[co_saves[chosen]]).tolist(),
        strict=True,
    )
    return {
        candidate: ReasonReference("saved-with", post=post, verb=verb_for(both))
        for candidate, post, both in zip(
            owners[chosen].tolist(), candidates.profile.posts[items[chosen]].tolist(), kinds, strict=True
        )
    }
