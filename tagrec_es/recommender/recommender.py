"""`Recommender`, through which every call to the library goes."""

from __future__ import annotations

import json
import logging
import math
import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from operator import methodcaller
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, Unpack

from tagrec_es import checks
from tagrec_es.concurrency.forks import loading, release_openmp_threads
from tagrec_es.curation import counting, duplicates, ignoring, merging, related, trending
from tagrec_es.curation.privacy import private_keys
from tagrec_es.errors import InputError, StoreNotFoundError, TagrecError
from tagrec_es.items import METHODS as ITEM_METHODS
from tagrec_es.items import SIMILARITIES, learned
from tagrec_es.items.method import ItemMethod
from tagrec_es.items.request import Draft, ItemOptions, ItemRequest, Seeds
from tagrec_es.items.similar_users import similar_users
from tagrec_es.post import Post, tag_key
from tagrec_es.reaction import KINDS, Kind, Reaction, checked_kind
from tagrec_es.recommender import backlog, restoring, trainings
from tagrec_es.recommender.connection import Configuration, Connection
from tagrec_es.recommender.suggestions import PostToTag, Suggester, warm_tags
from tagrec_es.results import (
    AddResult,
    Dismissal,
    ItemRecommendation,
    MergePreview,
    Progress,
    Proposal,
    Restored,
    SimilarUser,
    Status,
    SyncResult,
    TagInfo,
    TagSuggestion,
    Training,
    TrainReport,
    UserInfo,
)
from tagrec_es.saved_rankers import (
    check_room_for,
    delete_all_rankers,
    delete_personal_ranker,
    is_private_library,
)
from tagrec_es.schema.analysis import MAX_ANALYSED
from tagrec_es.schema.artifacts import (
    SETTING_PREFIX,
    VOCABULARY,
    encode_vocabulary,
    ignored_artifact,
    training_artifact,
)
from tagrec_es.schema.ids import exact_hash, id_of, item_hash, page_hash
from tagrec_es.schema.reactions import StoredReaction, reaction_id
from tagrec_es.schema.search import MAX_SEARCH_TAGS, PostSearch, search_terms
from tagrec_es.settings import SAVABLE, Settings
from tagrec_es.stores.adding import add
from tagrec_es.stores.click_ids import posts_named_by
from tagrec_es.stores.post_sync import PostSync
from tagrec_es.stores.protocol import Moment, Store
from tagrec_es.stores.reacting import react
from tagrec_es.stores.reaction_sync import ReactionSync
from tagrec_es.stores.sync import SyncOptions
from tagrec_es.tags import METHODS as TAG_METHODS
from tagrec_es.tags.method import TagMethod
from tagrec_es.tags.new import score_new_tags
from tagrec_es.tags.query import TagFilters, TagOptions
from tagrec_es.vocabulary import NO_VOCABULARY, SavedTags, Tag, Vocabulary

if TYPE_CHECKING:
    from elasticsearch import Elasticsearch
    from opensearchpy import OpenSearch

T = TypeVar("T")

_log = logging.getLogger("tagrec_es")

_MAX_USERS = _MAX_POSTS = 1_000
_MAX_OFFSET = 1_000_000_000


class Recommender:
    """Suggests tags and recommends items from the posts in one namespace of a store.

    Nothing is contacted until the first call, and nothing is created until the first write. Until then
    the namespace counts as empty. Make one recommender for each process. Threads may share it, and it goes on
    working after a fork. The end of a `with` block closes it.

    Args:
        store: A cluster's URL or a list of them, your own client, the path of a SQLite file, or ":memory:".
        namespace: The name of the collection of posts, in up to 128 lower-case letters, digits, "-" and "_".
        settings: A `Settings`, or a dict of its fields.

    Raises:
        InputError: The store, the namespace or a setting is not valid.
    """

    def __init__(
        self,
        store: str | Sequence[str] | os.PathLike[str] | Elasticsearch | OpenSearch,
        *,
        namespace: str = "tagrec",
        settings: Settings | Mapping[str, Any] | None = None,
    ) -> None:
        self._connection = Connection(store, namespace, Settings.of(settings))
        self._has_ranked = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.location}>"

    def add(self, posts: Iterable[Post], *, progress: Progress | None = None) -> AddResult:
        """Store posts, and create the namespace if it does not exist.

        Each post replaces the stored post of the same user and item. A post from `read_posts` keeps whatever
        is private in the stored one, unless its record explicitly says that it is public. A post that
        was made without `time` keeps the stored post's time, or gets the current time if it is new. When the
        call returns, the posts are durable and this recommender's next call reflects them.

        A post that another call changes or removes after this one has begun stays as that call left it.
        Whatever is private in a post also becomes so in the user's posts of the same link with a click id.

        Args:
            posts: Any iterable of posts, which is read as a stream. If it raises an error, the posts that it
                gave before are stored and the error is passed on.
            progress: A function that is called now and then with a stage, the work done and its total.

        Returns:
            How many posts were added, replaced, already stored as they are, or left alone.

        Raises:
            PostsRefusedError: Some values were not posts, or the server refused them. The rest were stored.
            WriteInterruptedError: The store was away or too slow. Adding all the posts again is safe. A
                call with up to 100 posts gives up after `write_timeout` seconds, by default 10.
            ReindexingError: The namespace is being rebuilt.
            EncoderError: The store's encoder cannot be had. The posts were stored all the same, and those
                with a new title or text lack their vectors. A new namespace is not created without it.
        """
        connect, given = self._connection.wait_for_store, self._connection.given
        return add(connect, posts, checks.progress(progress), given.small_write_limit, given.encoder)

    def sync(
        self,
        posts: Iterable[Post],
        *,
        user: str | None = None,
        all_users: bool = False,
        force: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> SyncResult:
        """Store posts as `add` does, and remove the stored posts that are not among them.

        A post that another call stores or removes after this call has begun is left as that call left it. So
        read your database during the call, and not before it. Posts of one user and item are merged, and what
        is private in any of them is private.

        If the source raises an error, nothing is changed. If one of its posts or records is refused, or it
        lacks too many posts, the others are stored, but none is removed and nothing private is made public.

        The posts wait in a temporary file, so memory stays flat. Reactions are left alone.

        Args:
            posts: All the posts that the store, or `user`, should have, best from a generator.
            user: The only user whose posts are synced. By default it is the one given to `read_posts`.
            all_users: Whether files from `read_posts` are the whole site's, although they name only one user.
            force: Whether to remove more than a tenth of the posts, or more than ten if that is more.
            dry_run: Whether only to count what would be done.
            progress: A function that is called now and then with a stage, the work done and its total.

        Returns:
            How many posts were added, replaced, unchanged and removed, and how many were left alone.

        Raises:
            InputError: The files name only one user, the store has others, and nothing says whose to sync.
            SyncRefusedError: The posts were stored and none was removed, since the source may not be whole.
            PostsRefusedError: Some values were not posts of `user`, or the server refused them.
            StoreUnavailableError: The store was away, or was rebuilt meanwhile. Running it again is safe.
            EncoderError: All was done, but the store's encoder cannot be had and some posts lack vectors.
        """
        began, options = Moment.now(), SyncOptions.of(user, all_users, force, dry_run, progress)
        source, encoder = checks.iterable("posts", posts), self._connection.given.encoder
        return PostSync(self._store_to_sync(options), options, encoder).run(source, began)

    def retag(
        self, user: str, item: str, tags: Iterable[str], *, expected: Iterable[str] | None = None
    ) -> bool:
        """Replace the tags of a stored post, and change nothing else in it.

        A tag that is private on the post stays private, and so is a new one that the user has used only in
        private.

        Args:
            user: The post's owner.
            item: The post's link or id. A link also names the user's posts that have it with a click id.
            tags: The post's new tags.
            expected: The tags that the post must have now. If it has others, it is left alone.

        Returns:
            Whether the post now has the tags. It has not if it does not exist or was left alone.

        Raises:
            InputError: An argument has the wrong type or is past its limit.
            StoreUnavailableError: The store did not answer within `write_timeout`, or is being rebuilt.
        """
        post, before = Post(user, item, tags), None if expected is None else Post(user, item, expected)
        filters = self._saved_filters()

        def retag(store: Store) -> bool:
            named = (replace(post, item=saved.item) for saved in posts_named_by(store, post))
            return sum(backlog.retag(store, tagged, before, filters) for tagged in named) > 0

        return self._write_if_exists(retag, False)

    def remove(self, user: str, item: str) -> int:
        """Delete one post. The item's reactions stay.

        Args:
            user: The post's owner.
            item: The post's link or id. A link also names the user's posts that have it with a click id.

        Returns:
            The number of posts deleted.

        Raises:
            StoreUnavailableError: The store did not answer within `write_timeout`, or is being rebuilt.
        """
        post = Post(user, item)
        return self._delete(lambda store: sum(map(store.remove, map(id_of, posts_named_by(store, post)))))

    def remove_item(self, item: str) -> int:
        """Delete every user's post, like and view of an item, also if they have its link with a click id.

        Args:
            item: The item's link or id.

        Returns:
            The number of posts deleted.

        Raises:
            StoreUnavailableError: The store did not answer within `write_timeout`, or is being rebuilt.
        """
        hashed = exact_hash(checks.item(item))
        return self._delete(lambda store: store.remove_item(hashed))

    def forget(self, user: str) -> int:
        """Delete all that is stored for a user, and what this recommender and its cache hold of them.

        That is their posts, their reactions, their ranker and the duplicates that they ignore.

        Args:
            user: The user to erase.

        Returns:
            The number of posts deleted.

        Raises:
            StoreUnavailableError: The store did not answer within `write_timeout`, or is being rebuilt.
        """
        name = checks.user(user)
        for artifact in (ignored_artifact(name), training_artifact(name)):
            self._write_if_exists(methodcaller("update", artifact, lambda _: ""), None)
        removed = self._delete(lambda store: store.forget(name))
        self._write_if_exists(lambda store: delete_personal_ranker(store, name), None)
        self._connection.erase(name)
        return removed

    def posts(self, user: str | None = None) -> Iterator[Post]:
        """Iterate over the stored posts, including private ones.

        Args:
            user: Whose posts to give, or None for everybody's.

        Returns:
            One user's posts, oldest first, or everybody's as a stream in no useful order.

        Raises:
            StoreUnavailableError: The store did not answer. This can also happen during the iteration.
        """
        store = self._connection.store
        if user is None:
            return self._connection.read(lambda _: store.posts(None), iter(()))
        name = checks.user(user)
        posts: list[Post] = self._connection.read(lambda _: list(store.posts(name)), [])
        return iter(sorted(posts, key=lambda post: (post.time is not None, post.time)))

    def search_posts(
        self, user: str, *, words: str = "", tags: Iterable[str] = (), limit: int = 20, offset: int = 0
    ) -> list[Post]:
        """Find a user's own posts, including private ones, that have all of some words and tags.

        Args:
            user: Whose posts to search.
            words: Up to 200 whole words, each of which must be in the title, the text, a tag or the link.
                Case, accents and endings are ignored. So are words such as "the", unless there is no other.
            tags: Up to 100 tags, in any case.
            limit: The most posts to return, up to 1,000.
            offset: How many posts to skip, for a later page.

        Returns:
            The posts, newest first. With neither words nor tags, every post of the user matches.

        Raises:
            InputError: An argument has the wrong type or is past its limit.
            StoreUnavailableError: The store did not answer, or answered only in part.
        """
        name, text = checks.user(user), checks.text("words", words, MAX_ANALYSED)
        keys = frozenset(map(tag_key, checks.strings("tags", tags, checks.MAX_TAG, MAX_SEARCH_TAGS))) - {""}
        page = checks.count("limit", limit, most=_MAX_POSTS), checks.count("offset", offset)

        def find(loaded: Configuration) -> list[Post]:
            terms = search_terms(text, loaded.metadata.analyzer)
            if text.strip() and not terms:
                return []
            return self._connection.store.search_posts(PostSearch(name, terms, keys, *page))

        return self._connection.read(find, [])

    def users(self, limit: int = 100, offset: int = 0) -> list[UserInfo]:
        """List the users with the most posts, including private ones.

        Each page counts every user's posts, so ask for large pages.

        Args:
            limit: The most users to return, from 1 to 1,000.
            offset: How many users to skip, for a later page. Pages follow on without repeats or gaps while
                the posts stay the same.

        Raises:
            InputError: An argument has the wrong type or is past its limit.
            StoreUnavailableError: The store did not answer.
        """
        most = checks.count("limit", limit, least=1, most=_MAX_USERS)
        skipped = checks.count("offset", offset, most=_MAX_OFFSET)
        return self._connection.read(lambda _: self._connection.store.users(most, skipped), [])

    def similar_users(self, user: str, *, limit: int = 10) -> list[SimilarUser]:
        """List the people whose public posts are most like a user's, as people to follow.

        Nothing private counts, not even the user's own posts, and nor do likes or views. So the list may be
        shown to anybody.

        Args:
            user: Who to compare the others with.
            limit: The most people to return, up to 1,000.

        Returns:
            The people, best first, each with a score and with the items, tag, site or word that they share
            with the user. The list is short where few are alike, and empty for a user without public posts.

        Raises:
            InputError: An argument has the wrong type or is past its limit.
            StoreUnavailableError: The store did not answer, or answered only in part.
        """
        name, most = checks.user(user), checks.count("limit", limit, most=_MAX_USERS)

        def find(loaded: Configuration) -> list[SimilarUser]:
            analyzer = loaded.metadata.analyzer
            return similar_users(loaded.views, analyzer, loaded.items.vocabulary, name, most)

        return self._connection.read(find, [])

    def suggest_tags(
        self,
        *,
        user: str | None = None,
        item: str | None = None,
        url: str = "",
        title: str = "",
        text: str = "",
        tags: Iterable[str] = (),
        limit: int = 5,
        method: str | TagMethod | None = None,
        now: datetime | float | None = None,
        **options: Unpack[TagOptions],
    ) -> list[TagSuggestion]:
        """Suggest tags for something that a user is saving. Pass whatever you know about it.

        The default method lists tags that differ only in spaces, "-" and "_" as one. If no tag is at all
        likely, it lists none.

        Args:
            user: Who is saving it. Their own posts, including private ones, count as evidence.
            item: Its link or id.
            url: Its link, where `item` is your own id.
            title: Its title.
            text: Its description or body.
            tags: Up to 1,000 tags that are already chosen. They count as evidence and are not suggested
                again.
            limit: The most tags to return. The default method returns fewer if more are unlikely to be right.
            method: None for the learned ranker, or "star", "star-literal", "autotag", "bll", "bll-ac",
                "folkrank" or "popular", or a function of your own.
            now: The time from which the ages of posts are counted, as a datetime or Unix seconds.
            prefix: What the user has typed. One of the first eight words of the tag, or of an alias, must
                start with it. Case, accents and separators are ignored, and Chinese, Japanese and Korean
                match while they are being typed. The default method then fills the list, and its score is
                the chance that the tag is the one being typed.
            only_mine: Whether to suggest only tags that the user has used.
            allow: The only tags that may be suggested, up to 100,000 of them. The default method offers
                them even if no post has them yet.
            deny: Up to 100,000 tags that are never suggested.
            min_score: The lowest score that a suggestion may have.
            min_users: How many people, up to 100, must have used a tag in public, unless it is the user's
                own.
            aliases: Up to 10,000 pairs, such as `{"js": "JavaScript"}`. The first counts as the second, and
                is never suggested. One tag may have 100, and all may have 1,000,000 characters.
            new_tags: Whether the default method also offers phrases of the post that are nobody's tag yet.
            fill: Whether the list goes on to `limit`, however unlikely its last tags are.

        Returns:
            The suggestions, best first, each with its score and reasons. The default method's score is the
            probability that the user gives the tag. The options apply before the list is cut.

        Raises:
            InputError: An argument has the wrong type or is past its limit.
            EncoderError: The store has an encoder, and this process cannot load it.
            StoreUnavailableError: The store did not answer, or answered only in part.
        """
        moment = math.ceil(time.time()) if now is None else _seconds(now)  # Quick keystrokes share a time.
        post = PostToTag.checked(user, item, url, title, text, tags, moment)
        return self._suggester(method, limit, options).for_batch([post])[0]

    def suggest_new_tags(
        self,
        *,
        user: str | None = None,
        item: str | None = None,
        url: str = "",
        title: str = "",
        text: str = "",
        limit: int = 3,
    ) -> list[TagSuggestion]:
        """Suggest phrases of a post that are nobody's tag yet.

        None is a variant of a public tag, of one of the user's, or of a listed or blocked one. Most scores
        are small, so show these tags, but do not apply them unattended. The model was fitted mostly on
        English, and offers little for scripts without spaces, such as Chinese or Thai.

        Args:
            user: Who is saving it. The tags get the case and the separators of their other tags.
            item: Its link or id.
            url: Its link, where `item` is your own id.
            title: Its title.
            text: Its description or body.
            limit: The most tags to return.

        Returns:
            The suggestions, best first. A score is the probability that the user gives the tag. A closed list
            of tags allows none.

        Raises:
            InputError: An argument has the wrong type or is past its limit.
            StoreUnavailableError: The store did not answer, or answered only in part.
        """
        post = PostToTag.checked(user, item, url, title, text, (), time.time())
        return self._suggester(score_new_tags, limit, {}).for_batch([post])[0]

    def suggest_tags_many(
        self,
        posts: Iterable[Post],
        *,
        limit: int = 5,
        method: str | TagMethod | None = None,
        progress: Progress | None = None,
        **options: Unpack[TagOptions],
    ) -> list[list[TagSuggestion]]:
        """Suggest tags for many posts. On a cluster this is quicker than one call for each.

        Args:
            posts: The posts, which need not be stored. A post's time is the `now` of its suggestion, and its
                tags count as already chosen.
            limit: The most tags to return for each post.
            method: None for the learned ranker, or the name of another method, or a function of your own.
            progress: A function that is called now and then with a stage, the work done and its total.
            **options: `prefix`, `only_mine`, `allow`, `deny`, `min_score`, `min_users`, `aliases`,
                `new_tags` and `fill`, which `suggest_tags` describes.

        Returns:
            A list of suggestions for each post, in the order of the posts.

        Raises:
            InputError: An argument has the wrong type or is past its limit.
            StoreUnavailableError: The store did not answer, or answered only in part.
        """
        report, lists = checks.progress(progress), list[list[TagSuggestion]]()
        for suggestions in self._suggester(method, limit, options).for_posts(posts):
            lists.append(suggestions)
            report("Suggesting tags", len(lists), None)
        return lists

    def tag_backlog(
        self,
        user: str,
        *,
        apply: bool = False,
        limit: int = 5,
        method: str | TagMethod | None = None,
        progress: Progress | None = None,
        **options: Unpack[TagOptions],
    ) -> list[Proposal]:
        """Propose tags for each of a user's untagged posts, and optionally store them.

        Call `train` before you apply tags unattended, because that makes the scores truer.

        Args:
            user: Whose posts to tag.
            apply: Whether to store the tags. `min_score` is then 0.5 by default. A post that has been edited
                or removed meanwhile is left alone. A tag that the user has used only in private is stored as
                a private tag. The posts that get no tags are tried again, so a second call finds no more.
            limit: The most tags to propose for each post.
            method: None for the learned ranker, or the name of another method, or a function of your own.
            progress: A function that is called now and then with a stage, the work done and its total.
            **options: `prefix`, `only_mine`, `allow`, `deny`, `min_score`, `min_users`, `aliases`,
                `new_tags` and `fill`, which `suggest_tags` describes.

        Returns:
            A proposal for each untagged post, oldest first, which says whether its tags were stored.

        Raises:
            InputError: An argument has the wrong type or is past its limit.
            StoreUnavailableError: The store did not answer, or is being rebuilt. Running it again is safe.
        """
        if checks.flag("apply", apply):
            options.setdefault("min_score", backlog.MIN_SCORE)
        suggester, report = self._suggester(method, limit, options), checks.progress(progress)
        before = list(self.posts(checks.user(user)))

        def propose(posts: Sequence[Post]) -> list[Proposal]:
            proposals: list[Proposal] = []
            for post, suggestions in zip(posts, suggester.for_posts(posts), strict=True):
                proposals.append(Proposal(post, tuple(suggestions)))
                report("Suggesting tags", len(proposals), len(posts))
            return proposals

        def store(proposals: list[Proposal]) -> list[Proposal]:
            filters, limit = suggester.filters(), self._connection.given.small_write_limit
            private = private_keys(before, filters) | private_keys(self.posts(user), filters)
            return backlog.apply(self._connection.store, proposals, private, filters, limit)

        untagged = [post for post in before if not post.tags]
        return (
            backlog.until_done(untagged, lambda posts: store(propose(posts))) if apply else propose(untagged)
        )

    def recommend_items(
        self,
        user: str | None = None,
        *,
        tags: Iterable[str] = (),
        items: Iterable[str] = (),
        limit: int = 10,
        offset: int = 0,
        method: str | ItemMethod | None = None,
        now: datetime | float | None = None,
        **options: Unpack[ItemOptions],
    ) -> list[ItemRecommendation]:
        """Recommend items that a user has not saved, liked, viewed or dismissed.

        The default method repeats no title or page, and lets no account or tag fill the list.

        Args:
            user: Who to recommend to. Their own posts, including private ones, count as evidence.
            tags: Up to 100,000 tags that the person likes. They help when there is no user, or a new one.
            items: Up to 100,000 items that the person likes. These are not recommended themselves. The
                default method starts from at most 100 of them.
            limit: The most items to return, up to 10,000.
            offset: How many items to skip, for a later page. With `limit` it may add up to 10,000. Pages
                follow on without repeats or gaps while the posts and `now` stay the same.
            method: None for the learned ranker, or "cirtt", "cf-binary", "cf-tags", "zheng", "huang" or
                "popular", or a function of your own. A named method takes no `tags` or `items`.
            now: The time from which the ages of posts are counted, as a datetime or Unix seconds.
            with_tags: Up to 1,000 tags, each of which must be among a result's `tags`.
            without_tags: Up to 100,000 tags, none of which may be among a result's `tags`. In both filters,
                an alias counts as its tag, and a blocked tag counts wherever it would otherwise be shown.
            only: The only items that may be recommended, up to 100,000 of them.
            exclude: Up to 100,000 items that are never recommended, under any link to their pages.
            newer_than: Only items that were first saved in public after this time are recommended.

        Returns:
            The items, best first, each with its title, tags, time, score and reasons. Scores order one list,
            and mean nothing across lists. With no personal evidence, the default method lists popular and
            new items.

        Raises:
            InputError: An argument has the wrong type or is past its limit.
            StoreUnavailableError: The store did not answer, or answered only in part.
        """
        chosen, seeds = _method(method, ITEM_METHODS), Seeds.of(tags, items)
        if isinstance(method, str) and seeds:
            raise InputError(f"the method {method!r} cannot start from tags or items: leave method out")
        request = ItemRequest.of(user, limit, offset, _seconds(now), options)._replace(seeds=seeds)

        def recommend(configuration: Configuration) -> list[ItemRecommendation]:
            in_use = chosen or partial(learned.recommend, configuration.rankers.items)
            return configuration.items.recommend(in_use, request, configuration.settings)

        return (self._connection if chosen else self._for_ranking()).read(recommend, [])

    def similar_items(
        self,
        item: str | None = None,
        *,
        title: str = "",
        text: str = "",
        url: str = "",
        user: str | None = None,
        own_posts: bool = True,
        limit: int = 10,
        offset: int = 0,
        method: str | ItemMethod | None = None,
        now: datetime | float | None = None,
        **options: Unpack[ItemOptions],
    ) -> list[ItemRecommendation]:
        """List the items that are most like one item, or like a draft that is not stored.

        A draft's reposts come first, even those that the user has saved or dismissed, but the filters apply.
        Up to 20 have a reason of the kind `same-title`, and up to 20 `same-link`. For a stored item, one
        other item with its title comes first, and other links to its page are left out.

        Args:
            item: The item's link or id. With a draft, it is the post that is being edited, and is left out.
                A link that `user` has yet to save counts as the draft's own link instead.
            title: The draft's title.
            text: The draft's description or body.
            url: The draft's link. An item that has this link lends the draft its tags and savers, and its
                title or text if the draft has none.
            user: Who is looking. The default method searches their private posts too. What they have saved
                in public is left out, unless they were the first to save both items.
            own_posts: Whether the user's own posts may be searched and listed. Without them, every result is
                public, and `user` only leaves out what they have saved or dismissed.
            limit: The most items to return, up to 10,000.
            offset: How many items to skip, for a later page. With `limit` it may add up to 10,000.
            method: None to compare savers, tags and words, or "cirtt" to compare only savers, or a function
                of your own. Only the default takes a draft.
            now: The time from which the ages of posts are counted, as a datetime or Unix seconds.
            **options: `with_tags`, `without_tags`, `only`, `exclude` and `newer_than`, which
                `recommend_items` describes.

        Returns:
            The items, best first, each with its title, tags, time, score and reasons. An item that the user
            cannot see has none.

        Raises:
            InputError: There is neither an item nor a draft, or an argument has the wrong type or is past its
                limit.
            StoreUnavailableError: The store did not answer, or answered only in part.
        """
        chosen, given = _method(method, SIMILARITIES), Draft.of(item, title, text, url)
        draft = given if given.title or given.text or given.url else None
        if chosen and draft:
            raise InputError("only the default method takes a title, text or url")
        with_own = checks.flag("own_posts", own_posts)
        request = ItemRequest.of(user, limit, offset, _seconds(now), options)
        link = given.item or given.url  # No item is empty, so a draft without either finds none.
        request = request._replace(similar_to=item_hash(link), similar_page=page_hash(link))

        def find(configuration: Configuration) -> list[ItemRecommendation]:
            service, settings = configuration.items, configuration.settings
            if chosen:
                return service.recommend(chosen, request, settings)
            encoder = configuration.encoder
            return service.related(request, settings, draft=draft, encoder=encoder, own_posts=with_own)

        return self._connection.read(find, [])

    def react(self, reactions: Iterable[Reaction], *, progress: Progress | None = None) -> AddResult:
        """Store likes, views and dismissals, and create the namespace if it does not exist.

        Each replaces the stored reaction of the same user, item and kind. The item need not have a post yet.
        What `add` says of times, files and later changes holds here too.

        Args:
            reactions: Any iterable of reactions, which is read as a stream.
            progress: A function that is called now and then with a stage, the work done and its total.

        Returns:
            How many reactions were added, replaced, already stored as they are, or left alone.

        Raises:
            PostsRefusedError: Some values were not reactions. The rest were stored.
            WriteInterruptedError: The store was away or too slow. Giving all the reactions again is safe. A
                call with up to 100 gives up after `write_timeout` seconds, by default 10.
            ReindexingError: The namespace is being rebuilt.
        """
        connect, limit = self._connection.wait_for_store, self._connection.given.small_write_limit
        return react(connect, reactions, progress, limit, Moment.now())

    def unreact(self, user: str, item: str, kind: Kind = "like") -> int:
        """Take a reaction back.

        Args:
            user: Whose reaction it is.
            item: The item's link or id.
            kind: "like", "view" or "dismiss".

        Returns:
            The number of reactions deleted, 0 or 1.

        Raises:
            StoreUnavailableError: The store did not answer within `write_timeout`, or is being rebuilt.
        """
        id_ = reaction_id(checks.user(user), checks.item(item), checked_kind(kind))
        return self._delete(lambda store: store.remove(id_))

    def reactions(self, user: str | None = None) -> Iterator[Reaction]:
        """Iterate over the stored likes, views and dismissals, including private ones.

        Args:
            user: Whose reactions to give, or None for everybody's.

        Returns:
            One user's reactions, oldest first, or everybody's as a stream in no useful order.

        Raises:
            StoreUnavailableError: The store did not answer. This can also happen during the iteration.
        """
        return map(StoredReaction.as_given, self._reactions(user, KINDS))

    def sync_reactions(
        self,
        reactions: Iterable[Reaction],
        *,
        kinds: Iterable[Kind],
        user: str | None = None,
        all_users: bool = False,
        force: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> SyncResult:
        """Store reactions as `react` does, and remove the stored ones of some kinds that are not among them.

        What `sync` says of later changes, of twins and of a source that may not be whole holds here too.

        Args:
            reactions: All the reactions of those kinds that the store, or `user`, should have.
            kinds: The kinds that are synced, such as `["like"]`. A reaction of another kind is refused.
            user: The only user whose reactions are synced. By default it is that of `read_reactions`.
            all_users: Whether files from `read_reactions` are the whole site's, although they name one user.
            force: Whether to remove more than a tenth of them, or more than ten if that is more.
            dry_run: Whether only to count what would be done.
            progress: A function that is called now and then with a stage, the work done and its total.

        Returns:
            How many reactions were added, replaced, unchanged and removed, and how many were left alone.

        Raises:
            SyncRefusedError: They were stored and none was removed, since the source may not be whole.
            PostsRefusedError: Some values were not reactions of `user` and of those kinds.
            StoreUnavailableError: The store was away, or was rebuilt meanwhile. Running it again is safe.
        """
        named = sorted(set(map(checked_kind, checks.strings("kinds", kinds, checks.MAX_TAG))))
        if not named:
            raise InputError("kinds is empty: name the kinds to sync, such as ['like']")
        source = checks.iterable("reactions", reactions)
        began, options = Moment.now(), SyncOptions.of(user, all_users, force, dry_run, progress)
        return ReactionSync(self._store_to_sync(options), options, named).run(source, began)

    def dismiss(self, user: str, item: str) -> None:
        """Record that a user is not interested in an item.

        No method recommends it to them again, under any link to its page, and the default shows fewer items
        like it. Nobody else's results change. This is a short form of `react` with the kind "dismiss".

        Args:
            user: Who is not interested.
            item: The item's link or id.

        Raises:
            StoreUnavailableError: The store did not answer within `write_timeout`, or is being rebuilt.
        """
        self.react([Reaction(user, item, "dismiss")])

    def dismiss_many(self, dismissals: Iterable[Dismissal]) -> int:
        """Store dismissals, such as those of a backup, and create the namespace if it does not exist.

        Args:
            dismissals: Any iterable of dismissals, with each user's oldest first.

        Returns:
            The number stored. It leaves out those that `forget` or `undismiss` took back during the call.

        Raises:
            StoreUnavailableError: The store did not answer within `write_timeout`, or is being rebuilt.
        """
        given = checks.iterable("dismissals", dismissals)
        reactions = map(restoring.as_reaction, given)
        return self.react(list(reactions) if isinstance(given, Collection) else reactions).stored

    def undismiss(self, user: str, item: str) -> int:
        """Take a dismissal back.

        Args:
            user: Who dismissed the item.
            item: The item's link or id.

        Returns:
            The number of dismissals deleted, 0 or 1.

        Raises:
            StoreUnavailableError: The store did not answer within `write_timeout`, or is being rebuilt.
        """
        return self.unreact(user, item, "dismiss")

    def dismissals(self, user: str | None = None) -> Iterator[Dismissal]:
        """Iterate over the stored dismissals, oldest first.

        Args:
            user: Whose dismissals to give, or None for everybody's.

        Raises:
            StoreUnavailableError: The store did not answer.
        """
        return (Dismissal(one.user, one.item) for one in self._reactions(user, ["dismiss"]))

    def save_vocabulary(self, tags: Iterable[Tag | str], *, closed: bool | None = None) -> None:
        """Keep the site's own list of tags in the store, in the place of any earlier list.

        Every process then suggests the listed tags, also before any post has them, and follows their aliases
        and blocks. No post is changed. The namespace is created if it does not exist.

        Args:
            tags: The tags, or just their names. With their aliases there may be up to 100,000. An empty list
                deletes the saved one.
            closed: Whether no other tag may be suggested. By default that stays as it is in the store, unless
                `tags` came from `vocabulary` or from a file, and has its own `closed`. A first list is open.

        Raises:
            InputError: A name is on the list twice, or the list is past its limits.
            StoreUnavailableError: The store did not answer within `write_timeout`, or is being rebuilt.
        """
        given = Vocabulary(tags, closed=closed)
        is_stated = closed is not None or (isinstance(tags, SavedTags) and tags.closed is not None)

        def save(store: Store) -> None:
            was_closed = self._connection.read(lambda configuration: configuration.vocabulary.closed, False)
            stays_closed = was_closed and given and not is_stated
            listed = Vocabulary(given.tags.values(), closed=True) if stays_closed else given
            store.save(VOCABULARY, encode_vocabulary(listed))

        self._connection.write(save, create=True)

    def vocabulary(self) -> SavedTags:
        """Return the saved list of tags, in its order. Its attribute `closed` is as it was saved.

        Raises:
            StoreUnavailableError: The store did not answer.
        """
        self._connection.exists()
        saved = self._connection.read(lambda configuration: configuration.vocabulary, NO_VOCABULARY)
        return SavedTags(saved.tags.values(), closed=saved.closed)

    def tags(self, user: str | None = None) -> list[TagInfo]:
        """List every tag with its exact numbers of posts and of people.

        Its time grows with the site, as that of `duplicate_tags` does, so cache the result for a tag cloud.

        Args:
            user: Whose tags to list, including private ones, or None for everybody's public tags.

        Returns:
            The tags, commonest first: by their people, and then by their posts. Tags that differ only in
            case are one, which is spelt as most people spell it.

        Raises:
            InputError: The user is not valid.
            StoreUnavailableError: The store did not answer, or answered only in part.
        """
        name = None if user is None else checks.user(user)
        return self._connection.read(lambda loaded: counting.count_tags(loaded.views, name), [])

    def related_tags(self, tag: str, *, user: str | None = None, limit: int = 20) -> list[TagInfo]:
        """List the tags that go with one tag, because they are on the same posts.

        Args:
            tag: The tag, in any case.
            user: Whose posts to look at, including private ones, or None for everybody's public tags.
            limit: The most tags to return.

        Returns:
            The tags, most closely related first. Each counts the posts that have both tags, and their people.
            The vocabulary's aliases count as their tags, and a tag that it does not allow is left out.

        Raises:
            InputError: An argument has the wrong type or is past its limit.
            StoreUnavailableError: The store did not answer, or answered only in part.
        """
        name = None if user is None else checks.user(user)
        checked, most = checks.text("tag", tag, checks.MAX_TAG), checks.count("limit", limit)

        def find(configuration: Configuration) -> list[TagInfo]:
            return related.related_tags(configuration.views, configuration.vocabulary, checked, name, most)

        return self._connection.read(find, [])

    def trending_tags(self, *, limit: int = 10, now: datetime | float | None = None) -> list[TagSuggestion]:
        """List the public tags that more people use lately than usual.

        "Lately" is the last 24 hours, and on quieter sites also the last 7 or 30 days.

        Args:
            limit: The most tags to return.
            now: The time at which those periods end, as a datetime or Unix seconds. No later post counts.

        Returns:
            The tags, clearest rise first. The reasons say how many people used each tag in which period, and
            how many usually do. Some may have risen by chance. The vocabulary's aliases count as
            their tags, and a tag that it does not allow is left out.

        Raises:
            InputError: An argument has the wrong type or is past its limit.
            StoreUnavailableError: The store did not answer, or answered only in part.
        """
        most, moment = checks.count("limit", limit), _seconds(now)

        def find(loaded: Configuration) -> list[TagSuggestion]:
            snapshot = loaded.views.current(catch_up=True).snapshot
            return trending.trending_tags(snapshot, loaded.items.vocabulary, most, moment)

        return self._connection.read(find, [])

    def duplicate_tags(self, user: str | None = None) -> list[list[TagInfo]]:
        """Find groups of tags that probably mean one thing, for a person to check before `merge_tags`.

        The tags of a group differ in separators, accents or number or by a slip of the keyboard, or the
        vocabulary has one as an alias of another. With an encoder, they may also be synonyms.

        Args:
            user: Whose tags to look at, including private ones, or None for everybody's public tags.

        Returns:
            The groups, surest first. Each starts with the tag to keep, which is the vocabulary's tag or else
            the commonest. No tag is in two groups, and the ignored groups are left out.

        Raises:
            InputError: The user is not valid.
            EncoderError: The namespace has an encoder, and its model cannot be loaded.
            StoreUnavailableError: The store did not answer, or answered only in part.
        """
        name = None if user is None else checks.user(user)

        def find(configuration: Configuration) -> list[list[TagInfo]]:
            analyzer, vocabulary = configuration.metadata.analyzer, configuration.vocabulary
            found = duplicates.duplicate_tags(
                configuration.views, analyzer, vocabulary, configuration.encoder, name
            )
            return ignoring.without_ignored(self._connection.store, name, found)

        return self._connection.read(find, [])

    def ignore_duplicates(self, tags: Iterable[str], *, user: str | None = None) -> None:
        """Record that some tags are no duplicates. `duplicate_tags` leaves their group out until it grows.

        The site and each user may ignore up to 100,000 tags, of which the store keeps only hashes.

        Args:
            tags: The 2 to 1,000 tags of the group, in any case.
            user: Whose list of duplicates it is in, or None for that of the public tags.

        Raises:
            InputError: An argument has the wrong type or is past its limit.
            StoreUnavailableError: The store did not answer within `write_timeout`, or is being rebuilt.
        """
        name, group = None if user is None else checks.user(user), ignoring.group_of(tags)
        self._connection.write(lambda store: ignoring.ignore(store, name, group), create=True)

    def unignore_duplicates(self, tags: Iterable[str], *, user: str | None = None) -> None:
        """Take `ignore_duplicates` back.

        Args:
            tags: At least two tags of the ignored group, in any case.
            user: Whose list of duplicates it was in, or None for that of the public tags.

        Raises:
            InputError: An argument has the wrong type or is past its limit.
            StoreUnavailableError: The store did not answer within `write_timeout`, or is being rebuilt.
        """
        name, group = None if user is None else checks.user(user), ignoring.group_of(tags)
        self._write_if_exists(lambda store: ignoring.unignore(store, name, group), None)

    def ignored_duplicates(self, user: str | None = None) -> list[list[str]]:
        """List the groups of duplicates that are ignored.

        Args:
            user: Whose groups to list, or None for those of the public tags.

        Returns:
            The groups, latest first, each with its commonest tag first. A tag that is no longer in use is
            left out, and so is a group that then has only one.

        Raises:
            InputError: The user is not valid.
            StoreUnavailableError: The store did not answer, or answered only in part.
        """
        name = None if user is None else checks.user(user)

        def find(loaded: Configuration) -> list[list[str]]:
            used = [info.tag for info in counting.count_tags(loaded.views, name)]
            listed = [tag.name for tag in loaded.vocabulary.tags.values()]
            return ignoring.ignored(self._connection.store, name, used + listed)

        return self._connection.read(find, [])

    def merge_tags(
        self,
        tags: Iterable[str],
        into: str,
        *,
        user: str | None = None,
        children: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> int:
        """Replace some tags with one tag on every post that has them. With one tag, this is a rename.

        Nothing else in a post changes, and no edit or removal that is made meanwhile is undone. A merge
        cannot be taken back. If a post already has `into` in another case, that spelling stays unless `tags`
        names it too. A post that is saved later may have an old tag, unless you make that an alias.

        With `user`, `into` is private on a post if a tag that became it was private there, or if `retag`
        would store it as private. Without `user`, private tags are not merged, and a public tag stays public
        even on a post that has `into` in private.

        Args:
            tags: Up to 1,000 tags to replace, in any case.
            into: The tag that they become, as it is to be spelt. It may be new, or one of `tags`.
            user: Whose posts to change, including private ones, or None for everybody's public tags.
            children: Whether to rename "a/b" along with "a". Tags that are already under `into` stay there.
                On a cluster, this reads the tags of every post.
            dry_run: Whether only to count the posts, and change nothing. `preview_merge` tells more.
            progress: A function that is called now and then with a stage, the work done and its total.

        Returns:
            The number of posts that were changed, or that would be.

        Raises:
            InputError: An argument has the wrong type, is empty or is past its limit.
            PostsRefusedError: The server refused some posts, or a child's new name would be too long on them.
                The rest were changed.
            WriteInterruptedError: The store was away or too slow. Running the merge again finishes it.
            ReindexingError: The namespace is being rebuilt.
        """
        merge = merging.Merge.of(tags, checks.text("into", into, checks.MAX_TAG), user, children)
        return self._merge(merge, dry_run, progress)

    def remove_tags(
        self,
        tags: Iterable[str],
        *,
        user: str | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> int:
        """Take some tags off every post that has them. A post that is left without tags stays stored.

        Nothing else in a post changes, and no edit or removal that is made meanwhile is undone.

        Args:
            tags: Up to 1,000 tags to remove, in any case.
            user: Whose posts to change, including private ones, or None for everybody's public tags.
            dry_run: Whether only to count the posts, and change nothing. `preview_merge` tells more.
            progress: A function that is called now and then with a stage, the work done and its total.

        Returns:
            The number of posts that were changed, or that would be.

        Raises:
            InputError: An argument has the wrong type, is empty or is past its limit.
            PostsRefusedError: The server refused some posts. The rest were changed.
            WriteInterruptedError: The store was away or too slow. Running the call again finishes it.
            ReindexingError: The namespace is being rebuilt.
        """
        return self._merge(merging.Merge.of(tags, None, user), dry_run, progress)

    def preview_merge(
        self,
        tags: Iterable[str],
        into: str | None,
        *,
        user: str | None = None,
        children: bool = False,
        progress: Progress | None = None,
    ) -> MergePreview:
        """List the spellings that `merge_tags` or `remove_tags` would rewrite, and change nothing.

        Case is ignored in the same way in every language, so "Masse" also takes "Maße". This shows it.

        Args:
            tags: Up to 1,000 tags to replace or remove, in any case.
            into: The tag that they would become, or None if they would be removed.
            user: Whose posts to look at, including private ones, or None for everybody's public tags.
            children: Whether "a/b" would be renamed along with "a".
            progress: A function that is called now and then with a stage, the work done and its total.

        Returns:
            The number of posts that would change, and each spelling with its new name and its posts.

        Raises:
            InputError: An argument has the wrong type, is empty or is past its limit.
            StoreUnavailableError: The store did not answer, or answered only in part.
        """
        return self._preview(merging.Merge.of(tags, into, user, children), checks.progress(progress))

    def train(self, user: str | None = None, *, progress: Progress | None = None) -> TrainReport:
        """Fit the default rankers to the newest 100,000 public posts and reactions. This can take minutes.

        A new ranker is saved only if it beats the current one on held-back posts. Every process then uses it.
        New posts count without training, so once in a few months is enough. The tag ranker needs 250 tagged
        posts, and the item ranker 100 examples in which a user saves or likes what somebody else had saved.

        Args:
            user: Fit only a tag ranker, to this user's posts including private ones, and for them alone. It
                is kept if it beats the site's, and `forget` deletes it. Up to 1,000 users may have one.
            progress: A function that is called now and then with a stage, the work done and its total.

        Returns:
            For each ranker, its accuracy before and after, and whether the new one was kept.

        Raises:
            InputError: The user is not valid, or too many users have a ranker.
            StoreError: The user was forgotten, or their ranker was replaced or deleted, during the call.
            StoreUnavailableError: The store did not answer, or is being rebuilt.
        """
        return self._train(user, checks.progress(progress), alone=False)

    def training(self, user: str | None = None) -> Training | None:
        """Report on the training that runs in any process, or else on the last one. This is quick to poll.

        Args:
            user: Whose own training to report on, or None for the site's. Neither tells of the other.

        Returns:
            Its stage and progress, or its report or error, or None if there has been no training. One whose
            process was killed counts as failed after 30 seconds.

        Raises:
            StoreUnavailableError: The store did not answer.
        """
        name = None if user is None else checks.user(user)
        return self._connection.read(lambda _: trainings.latest(self._connection.store, name), None)

    def should_train(self, user: str) -> bool:
        """Return whether `train(user)` is likely to help.

        That is so if the user has no ranker yet and enough tagged posts, most of which are private.

        Args:
            user: Whose posts to look at.

        Raises:
            StoreUnavailableError: The store did not answer.
        """
        name = checks.user(user)
        has_ranker = self._connection.read(lambda loaded: loaded.rankers.personal(name) is not None, False)
        return not has_ranker and is_private_library(self.posts(name))

    def reset_rankers(self, user: str | None = None) -> None:
        """Delete the rankers that `train` saved, so that every process uses the shipped ones again.

        Args:
            user: Delete only this user's own ranker. By default all go, those of users too.

        Raises:
            StoreNotFoundError: The namespace does not exist.
            StoreUnavailableError: The store did not answer within `write_timeout`, or is being rebuilt.
        """
        name = None if user is None else checks.user(user)
        self._connection.write(
            lambda store: delete_all_rankers(store) if name is None else delete_personal_ranker(store, name)
        )

    def save_settings(self, **values: float) -> None:
        """Keep ranking settings in the store, for every process that is not given its own.

        Args:
            **values: Any of `alpha`, `beta`, `gamma`, `hits`, `decay` and `neighbours`. `Settings` describes
                them.

        Raises:
            InputError: A setting is unknown, cannot be saved or is out of its range.
            StoreNotFoundError: The namespace does not exist.
            StoreUnavailableError: The store did not answer within `write_timeout`, or is being rebuilt.
        """
        checks.options(values, SAVABLE)
        checked = Settings(**values).given()

        def save(store: Store) -> None:
            for name, value in checked.items():  # Each is saved alone, so that no writer undoes another's.
                store.save(SETTING_PREFIX + name, json.dumps(value))

        self._connection.write(save)

    @property
    def settings(self) -> Settings:
        """The settings in force.

        Those given to this recommender win over saved ones, and those over defaults.
        """
        self._connection.exists()
        return self._connection.read(lambda configuration: configuration.settings, self._connection.given)

    @property
    def location(self) -> str:
        """The store and the namespace, in words that hold no secret."""
        return self._connection.store.location

    @property
    def graph_lag(self) -> float:
        """How many seconds the snapshot may be behind other processes' writes, until a call reads it."""
        return self._connection.graph_lag

    def exists(self) -> bool:
        """Return whether anything was ever stored in this namespace.

        Raises:
            StoreUnavailableError: The store did not answer.
            StoreFormatError: The file or index is not a tagrec_es store, or a later release wrote it.
        """
        return self._connection.exists()

    def status(self, user: str | None = None) -> Status:
        """Report on the namespace.

        Args:
            user: Whose tag ranker and training to report on, or None for the site's.

        Returns:
            The server, the format, the counts of posts, the rankers in use, the training, and any problems.

        Raises:
            StoreNotFoundError: The namespace does not exist.
            StoreUnavailableError: The store did not answer, or a whole shard is missing.
        """
        return trainings.status_of(self._connection, None if user is None else checks.user(user))

    def reindex(
        self,
        *,
        language: str | None = None,
        encoder: str | os.PathLike[str] | Literal[False] | None = None,
        shards: int | None = None,
        replicas: int | None = None,
        progress: Progress | None = None,
    ) -> int:
        """Rebuild the namespace from its stored posts, which also upgrades an older format.

        An upgrade then trains again if an earlier release had saved rankers.

        Whatever is named neither here nor in this recommender's settings stays as it is, and so do the
        reactions and all that was saved. Reads go on meanwhile, and writes raise `ReindexingError`. In the
        main thread, SIGTERM stops it as Ctrl-C does, unless the program handles that signal itself.

        Args:
            language: The language for stemming and stop words.
            encoder: A sentence encoder's name on the model hub or its folder, or False for none. Only the
                posts that lack a vector of that model are encoded.
            shards: A cluster's number of primary shards.
            replicas: A cluster's number of replicas of each shard.
            progress: A function that is called now and then with a stage, the work done and its total.

        Returns:
            The number of posts in the rebuilt namespace.

        Raises:
            InputError: An argument is out of its range.
            StoreNotFoundError: The namespace does not exist.
            EncoderError: The encoder cannot be had. Nothing has changed.
            StoreError: The rebuild failed or a later one took over. No post is lost, and it can be run again.
        """
        named = {"language": language, "encoder": encoder, "shards": shards, "replicas": replicas}
        layout: dict[str, object] = {name: value for name, value in named.items() if value is not None}
        if encoder is False:
            layout["encoder"] = None
        posts = self._connection.reindex(layout, checks.progress(progress))
        self._replace_outdated_rankers(progress)
        return posts

    def warm(self, *, items: bool = True) -> None:
        """Load now what the first call would load. Under a pre-forking server, call this before the fork.

        Args:
            items: Whether to load the item ranker too. The snapshot is loaded in any case.

        Raises:
            StoreUnavailableError: The store did not answer.
        """

        def load(configuration: Configuration) -> None:
            self._connection.store.warm()
            configuration.views.live.current()
            warm_tags(self._connection, configuration)
            if items:
                configuration.rankers.items.load()

        self._for_ranking().read(load, None)
        release_openmp_threads()  # A server that forks in C, as uWSGI does, runs none of Python's fork hooks.

    def close(self) -> None:
        """Close the connection to the store, unless it is your own client.

        Any later call raises `StoreError`.
        """
        self._connection.close()

    def _restore(
        self,
        reactions: Iterable[Reaction],
        vocabulary: SavedTags | None,
        began: Moment,
        progress: Progress | None,
    ) -> Restored:
        """Serve `Reading.restore`, which knows when its files were read."""
        return restoring.restore(self._connection, reactions, vocabulary, began, progress)

    def _train(self, user: str | None, progress: Progress, *, alone: bool) -> TrainReport:
        """Serve `train`, and the service, whose training in the background must run `alone`."""
        began, name = Moment.now(), None if user is None else checks.user(user)
        with loading:
            from tagrec_es.training.train import train, train_for_user, untrained

        connection = self._connection
        if not connection.exists():
            return untrained(name)
        store = connection.writable()

        def fit(report: Progress, loaded: Configuration) -> TrainReport:
            if name is None:
                return train(loaded.views, loaded.rankers, loaded.settings, loaded.tag_context, report)
            check_room_for(name, loaded.metadata.artifacts)
            return train_for_user(
                store, name, began, loaded.rankers, loaded.settings, loaded.tag_context, report
            )

        return trainings.recorded(
            connection, name, lambda report: connection.run(partial(fit, report)), progress, alone=alone
        )

    def _store_to_sync(self, options: SyncOptions) -> Store:
        return self._connection.wait_for_store() if options.dry_run else self._connection.create()

    def _reactions(self, user: str | None, kinds: Sequence[Kind]) -> Iterator[StoredReaction]:
        store, name = self._connection.store, None if user is None else checks.user(user)
        if name is None and kinds == KINDS:
            return self._connection.read(lambda _: store.reactions(None, kinds), iter(()))
        stored: list[StoredReaction] = self._connection.read(lambda _: list(store.reactions(name, kinds)), [])
        return iter(sorted(stored, key=lambda one: (one.time is not None, one.time, one.item, one.kind)))

    def _delete(self, call: Callable[[Store], int]) -> int:
        return self._write_if_exists(call, 0)

    def _write_if_exists(self, call: Callable[[Store], T], otherwise: T) -> T:
        try:
            return self._connection.write(call)
        except StoreNotFoundError:
            return otherwise

    def _suggester(self, method: str | TagMethod | None, limit: int, options: TagOptions) -> Suggester:
        chosen, checked_limit = _method(method, TAG_METHODS), checks.count("limit", limit)
        filters = TagFilters.of(options)
        return Suggester(self._connection if chosen else self._for_ranking(), chosen, checked_limit, filters)

    def _merge(self, merge: merging.Merge, dry_run: bool, progress: Progress | None) -> int:
        """Carry out a merge or a removal of tags, or only count its posts."""
        connection, report = self._connection, checks.progress(progress)
        if checks.flag("dry_run", dry_run):
            return self._preview(merge, report).posts
        if not connection.exists():
            return 0
        if merge.user is not None and merge.into:
            merge = merge.knowing(list(self.posts(merge.user)), self._saved_filters())
        limit, store = connection.given.small_write_limit, connection.writable()
        return connection.run(lambda _: merging.rewrite_posts(store, merge, report, limit))

    def _preview(self, merge: merging.Merge, progress: Progress) -> MergePreview:
        store = self._connection.store
        return self._connection.read(lambda _: merging.preview(store, merge, progress), MergePreview())

    def _saved_filters(self) -> TagFilters:
        """Return the aliases and blocks of the saved list of tags."""
        return Suggester(self._connection, None, 0, TagFilters.of({})).filters()

    def _for_ranking(self) -> Connection:
        """Return the connection, after finishing the upgrade of a file whose rankers are outdated."""
        if not self._has_ranked:
            self._has_ranked = True  # Other threads use the shipped rankers meanwhile.
            if self._connection.store.upgrades_itself():
                self._replace_outdated_rankers(None)
        return self._connection

    def _replace_outdated_rankers(self, progress: Progress | None) -> None:
        if self._connection.read(lambda loaded: loaded.rankers.are_outdated, False):
            try:
                self.train(progress=progress)
            except TagrecError as error:
                _log.warning("the saved rankers were not trained again, so the shipped ones serve: %s", error)


def _seconds(now: object) -> float:
    moment = checks.moment("now", now)
    return moment.timestamp() if moment else time.time()


def _method(method: str | T | None, by_name: Mapping[str, T]) -> T | None:
    """Return the method that a name stands for, the caller's own function, or None for the default."""
    if isinstance(method, str) and method in by_name:
        return by_name[method]
    if not isinstance(method, str) and (method is None or callable(method)):
        return method
    raise InputError(
        f"unknown method {checks.shown(method)}: choose from {', '.join(by_name)}, or None for the default"
    )
