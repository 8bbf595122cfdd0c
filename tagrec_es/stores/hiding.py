"""Makes sure that what a call gives as private ends up private, also where the call's own write misses it.

That happens in two ways. The user may have saved the same link with a click id, which is another post. And a
long write leaves alone a post that has been retagged since it began, although that said nothing of privacy.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from tagrec_es.errors import StoreError
from tagrec_es.post import Post, with_privacy_of
from tagrec_es.schema.changes import Change, Outcome
from tagrec_es.schema.ids import id_of, shown_id
from tagrec_es.stores.click_ids import saved_with_click_ids
from tagrec_es.stores.protocol import LongWrite, Store


def hide_missed(
    store: Store,
    writes: LongWrite | None,
    written: Iterable[tuple[Post, Outcome]],
    is_given: Callable[[str], bool],
) -> None:
    """Pass on the privacy of a batch of posts, each given with the outcome of its write.

    `is_given` tells whether the call itself has a post of some id. Such a post is stored as it was given.
    """
    private = [(post, outcome) for post, outcome in written if post.private or post.private_tags]
    missed = [(outcome.before, post) for post, outcome in private if outcome.before and not outcome.after]
    if found := saved_with_click_ids(store, [post for post, outcome in private if outcome.after]):
        by_id = {id_of(post): post for post, _ in private}
        missed += [(stored, by_id[shown_id(stored)]) for stored in found if not is_given(id_of(stored))]
    changes = {
        id_of(stored): Change(stored, partial(_as_private_as, post), is_partial=True)
        for stored, post in missed
        if with_privacy_of(stored, post) != stored
    }
    if wanted := changes.keys() - (writes.replaced(changes) if writes and changes else ()):
        for outcomes in store.write([changes[id_]] for id_ in wanted):
            if isinstance(refusal := outcomes[0], str):
                raise StoreError(f"a post could not be made private: {refusal}")


def _as_private_as(other: Post, stored: Post | None) -> Post | None:
    return stored and with_privacy_of(stored, other)
