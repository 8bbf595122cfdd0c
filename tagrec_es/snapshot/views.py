"""Makes each call's view of a namespace, and sends each of its requests to the view or to the store."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from tagrec_es.concurrency.lockstep import run, together
from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.retrieval import Request, Retrieval, StoreRequest
from tagrec_es.snapshot.cache_file import CacheFile
from tagrec_es.snapshot.live import LiveSnapshot, SnapshotState
from tagrec_es.snapshot.profile import NO_POSTS
from tagrec_es.snapshot.tag_table import TagStems
from tagrec_es.snapshot.users import Users
from tagrec_es.snapshot.view import View
from tagrec_es.stores.protocol import Store

T = TypeVar("T")

_TYPING_USERS = 32
"""How many users' keystrokes are remembered at once."""
_REMEMBERED_RESULTS = 32
"""How many answers and computed results are remembered for each of them."""


class Views:
    """A namespace's snapshot and recent users. Threads may share it, and it survives a fork."""

    def __init__(self, store: Store, file: CacheFile | None, tag_stems: TagStems) -> None:
        self.store = store
        self.live = LiveSnapshot(store, file, tag_stems)
        self._users = Users()
        self._typing: tuple[SnapshotState | None, dict[str | None, KeystrokeRouter]] = None, {}

    def of(self, user: str | None, *, catch_up: bool = False, with_reactions: bool = False) -> View:
        """Return what a user may see now. With `catch_up`, it has all that other processes have written."""
        state = self.current(catch_up=catch_up)
        return run(self.fetch(user, state, with_reactions=with_reactions), self.store.retrieve)

    def fetch(self, user: str | None, state: SnapshotState, *, with_reactions: bool) -> Retrieval[View]:
        """Make a user's view in step with other requests to the store."""
        if user is None:
            return View(state.snapshot, NO_POSTS, NO_POSTS)
        wanted = (False, True) if with_reactions else (False,)
        posts, *reactions = yield from together(*(self._users.current(user, state, one) for one in wanted))
        return View(state.snapshot, posts, reactions[0] if reactions else NO_POSTS)

    def current(self, *, catch_up: bool = False) -> SnapshotState:
        """Return the snapshot's latest state. Whatever was remembered with an earlier one is dropped."""
        state = self.live.current(catch_up=catch_up)
        if state is not self._typing[0] or len(self._typing[1]) > _TYPING_USERS:
            self._typing = state, {}
        return state

    def while_typing(self, user: str | None) -> KeystrokeRouter:
        """Return a router for a user's completions. It serves until the snapshot next catches up."""
        state, (remembered_with, routers) = self.current(), self._typing
        router = KeystrokeRouter(self, state)
        return routers.setdefault(user, router) if state is remembered_with else router

    def erase(self, user: str) -> None:
        """Drop whatever is left in memory of a user whose posts are deleted."""
        self.live.erase(short_hash(user))
        self._users.clear()
        self._typing = None, {}


class Router:
    """Answers the requests of one call. It takes the snapshot, and each user's posts, when first needed."""

    def __init__(self, views: Views, state: SnapshotState | None = None) -> None:
        self._views = views
        self._state = state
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
        state = self._state = self._state or self._views.current()
        self._by_user[user] = yield from self._views.fetch(user, state, with_reactions=False)


class KeystrokeRouter(Router):
    """Answers the calls of a user who is typing a tag, which ask nearly the same at each keystroke."""

    def __init__(self, views: Views, state: SnapshotState) -> None:
        super().__init__(views, state)
        self._recent: deque[tuple[object, Any]] = deque(maxlen=_REMEMBERED_RESULTS)

    def retrieve(self, requests: Sequence[Request[Any]]) -> list[Any]:
        """Answer each request, with the earlier answer if it was made lately."""
        found = list(map(self._find, requests))
        new = [request for request, answer in zip(requests, found, strict=True) if answer is None]
        answers = super().retrieve(new) if new else []
        self._recent += zip(new, answers, strict=True)
        return [answers.pop(0) if answer is None else answer for answer in found]

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        """Call a function, unless it was lately called with equal arguments."""
        result: T | None = self._find((function, arguments))
        if result is None:
            self._recent.append(((function, arguments), result := function(*arguments)))
        return result

    def _find(self, key: object) -> Any:
        return next((result for known, result in self._recent.copy() if known == key), None)


def _user(request: Request[Any]) -> str | None:
    return getattr(request, "user", None)


def _ask(requests: Sequence[Request[Any]]) -> Retrieval[list[Any]]:
    return (yield requests)
