"""Makes each call's view of a namespace, and sends each of its requests to the view or to the store."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tagrec_es.concurrency.lockstep import run, together
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.retrieval import Request, Retrieval, StoreRequest
from tagrec_es.snapshot.cache_file import CacheFile
from tagrec_es.snapshot.live import LiveSnapshot, SnapshotState
from tagrec_es.snapshot.profile import NO_DISMISSALS, Profile
from tagrec_es.snapshot.tag_table import TagStem
from tagrec_es.snapshot.users import Users
from tagrec_es.snapshot.view import View
from tagrec_es.stores.protocol import Store

_NOBODY = Profile(None, ())


class Views:
    """A namespace's snapshot and recent users. Threads may share it, and it survives a fork."""

    def __init__(self, store: Store, file: CacheFile | None, tag_stem: TagStem) -> None:
        self.store = store
        self.live = LiveSnapshot(store, file, tag_stem)
        self._users = Users()

    def of(self, user: str | None, *, catch_up: bool = False) -> View:
        """Return what a user may see now. With `catch_up`, it has all that other processes have written."""
        state = self.live.current(catch_up=catch_up)
        return run(self.fetch(user, state, with_dismissals=True), self.store.retrieve)

    def fetch(self, user: str | None, state: SnapshotState, *, with_dismissals: bool) -> Retrieval[View]:
        """Make a user's view in step with other requests to the store."""
        if user is None:
            return View(state.snapshot, _NOBODY, NO_DISMISSALS)
        own = yield from self._users.current(user, state, with_dismissals=with_dismissals)
        return View(state.snapshot, *own)

    def erase(self, user: str) -> None:
        """Drop whatever is left in memory of a user whose posts are deleted."""
        self.live.erase(short_hash(user))
        self._users.clear()


class Reader:
    """Answers the requests of one call. It takes the snapshot, and each user's posts, when first needed."""

    def __init__(self, views: Views) -> None:
        self._views = views
        self._state: SnapshotState | None = None
        self._by_user: dict[str | None, View] = {}

    def retrieve(self, requests: Sequence[Request[Any]]) -> list[Any]:
        """Answer each request, in order. The store's requests and the users' posts share a round trip."""
        for_store = [request for request in requests if isinstance(request, StoreRequest)]
        users = {_user(request) for request in requests if not isinstance(request, StoreRequest)}
        making = (self._make_view(user) for user in users - self._by_user.keys())
        stored = iter(run(together(_ask(for_store), *making), self._views.store.retrieve)[0])
        return [
            next(stored)
            if isinstance(request, StoreRequest)
            else self._by_user[_user(request)].answer(request)
            for request in requests
        ]

    def _make_view(self, user: str | None) -> Retrieval[None]:
        state = self._state = self._state or self._views.live.current()
        self._by_user[user] = yield from self._views.fetch(user, state, with_dismissals=False)


def _user(request: Request[Any]) -> str | None:
    return getattr(request, "user", None)


def _ask(requests: Sequence[Request[Any]]) -> Retrieval[list[Any]]:
    return (yield requests)
