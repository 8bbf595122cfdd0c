"""What tag suggestions ask of a store, and the limits on their arguments."""

from collections import Counter
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagrec_es import InputError, Post, Reason, Recommender, Settings, TagSuggestion
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.schema.retrieval import CommonTags, TagStatistics, TagUsers, UserPosts
from tagrec_es.snapshot.views import Router, Views
from tagrec_es.stores import open_store
from tagrec_es.tags import METHODS, TagScores
from tagrec_es.tags.aliases import MAX_ALIASES, MAX_ALIASES_OF_A_TAG, Aliases
from tagrec_es.tags.learned.candidates import fetch_candidates
from tagrec_es.tags.retrieval import run_together
from tagrec_es.tags.service import MAX_CHECKED
from tests.tags import pinned

ALL_TAGS = {tag for post in pinned.posts() for tag in post.tags}


@pytest.fixture
def recommender():
    with Recommender(":memory:") as recommender:
        recommender.add(pinned.posts())
        yield recommender


@pytest.fixture
def rounds(monkeypatch):
    """Return a list that receives the requests of each round."""
    calls, retrieve = [], Router.retrieve

    def recording(store, requests):
        calls.append(requests)
        return retrieve(store, requests)

    monkeypatch.setattr(Router, "retrieve", recording)
    return calls


def sent(rounds, kind):
    return [request for requests in rounds for request in requests if isinstance(request, kind)]


def tags_of(suggestions):
    return [suggestion.tag for suggestion in suggestions]


def test_each_retrieval_of_a_batch_gets_its_own_results(tmp_path, rounds):
    def tags_in_turn(users):
        found = []
        for user in users:
            [[post]] = yield [UserPosts(user, limit=1)]
            found += post.tags
        return found

    with Recommender(tmp_path / "site.db") as recommender:
        recommender.add(Post(user, "item", [user.upper()]) for user in "abc")
    with closing(open_store(tmp_path / "site.db", "tagrec", Settings())) as store:
        store.open()
        found = run_together(
            Router(Views(store, None, list)), [tags_in_turn(users) for users in ("ab", "", "cba", "b")]
        )
    assert found == [["a", "b"], [], ["c", "b", "a"], ["b"]]
    assert list(map(len, rounds)) == [3, 2, 1]


@pytest.mark.parametrize("method", [None, *METHODS])
@pytest.mark.parametrize(
    "options", [{}, {"min_users": 2}, {"only_mine": True}, {"prefix": "r"}, {"aliases": {"rye": "bread"}}]
)
def test_a_batch_shares_its_rounds_and_gives_the_lists_of_single_calls(recommender, rounds, method, options):
    posts = [Post(post.user, post.item, title=post.title, time=pinned.NOW) for post in pinned.posts()[:16]]
    batch = recommender.suggest_tags_many(posts, method=method, **options)
    # The default searches again if one person floods the hits, and `min_users` asks who uses each tag.
    assert len(rounds) <= 2 + (method is None) + ("min_users" in options)
    assert any(batch)
    assert batch[:4] == [
        recommender.suggest_tags_many([post], method=method, **options)[0] for post in posts[:4]
    ]


def test_the_commonest_tags_are_counted_only_for_a_prefix(recommender, rounds):
    for title in ("rye", "quokka", ""):
        recommender.suggest_tags(title=title)
    assert not any(request.limit for request in sent(rounds, CommonTags))


@pytest.mark.parametrize(("authors", "expected"), [("ab", ["quokka"]), ("aa", [])])
def test_min_users_holds_for_a_tag_that_only_the_posts_words_lead_to(recommender, rounds, authors, expected):
    recommender.add(Post(user, f"item-{index}", ["quokka"], "Animals") for index, user in enumerate(authors))
    found = recommender.suggest_tags(title="Rye for a quokka", min_users=2, deny=ALL_TAGS)
    assert tags_of(found) == expected


def test_min_users_does_not_count_the_users_of_every_phrase_of_a_long_chinese_text(recommender, rounds):
    recommender.add(Post(user, "item", ["面包"], "Loaves") for user in "ab")
    text = " ".join("".join(chr(0x4E00 + 20 * word + index) for index in range(20)) for word in range(50))
    found = recommender.suggest_tags(title="Rye 面包", text=text, min_users=2, deny=ALL_TAGS)
    assert tags_of(found) == ["面包"]
    assert sum(len(request.spellings) for request in sent(rounds, TagUsers)) < 100


def test_a_method_of_ones_own_gets_aliases_filters_and_spellings():
    def recent_tags(query):
        [posts] = yield [UserPosts(query.user, limit=20)]
        counts = Counter(key for post in posts for key in post.tags)
        return TagScores(counts, explain=lambda key: [Reason("own-history", counts[key])])

    with Recommender(":memory:") as recommender:
        recommender.add([Post("ada", "1", ["Tea", "cups"]), Post("ada", "2", ["chai"])])
        found = recommender.suggest_tags(
            user="ada", method=recent_tags, aliases={"chai": "tea"}, deny=["cups"]
        )
    assert found == [TagSuggestion("Tea", 2, (Reason("own-history", 2),))]


def chain(length):
    return {f"tag{index}": f"tag{index + 1}" for index in range(length)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (lambda: {"aliases": chain(20_000)}, "aliases has too many values; the limit is 10,000"),
        (lambda: {"aliases": chain(MAX_ALIASES)}, "has 10,000 aliases; the limit is 100 for one tag"),
        (lambda: {"aliases": dict.fromkeys(chain(101), "rye")}, "'rye' has 101 aliases"),
        (lambda: {"aliases": chain(5_000) | {"tag5000": "tag9"}}, "go round in a circle"),
        (lambda: {"aliases": {f"{index:2000}": "rye" for index in range(501)}}, "limit is 1,000,000"),
        (lambda: {"allow": map(str, range(10**12))}, "allow has too many values; the limit is 100,000"),
        (lambda: {"deny": map(str, range(10**12))}, "deny has too many values; the limit is 100,000"),
        (lambda: {"tags": map(str, range(1_001))}, "tags has too many values; the limit is 1,000"),
        (lambda: {"min_score": 10**400}, "min_score is a number of about 401 digits"),
        (lambda: {"min_users": 101}, "min_users is 101; the limit is 100"),
        (lambda: {"prefix": "x" * 2_001}, "prefix has 2,001 characters; the limit is 2,000"),
    ],
)
def test_an_argument_past_its_limit_is_refused_before_the_store_is_read(
    recommender, rounds, options, message
):
    with pytest.raises(InputError, match=message):
        recommender.suggest_tags(title="rye", **options())
    assert not rounds


@given(st.dictionaries(st.integers(0, 12), st.integers(1, 3)))
def test_an_alias_resolves_to_the_end_of_its_chain(steps):
    aliases = Aliases.of({str(start): str(start + step) for start, step in steps.items()})
    for start in range(13):
        end = start
        while end in steps:
            end += steps[end]
        assert aliases.resolve(str(start)) == str(end)
        assert str(start) in aliases.expand([str(end)])


def test_the_most_aliases_are_stemmed_once_for_all_the_posts_of_a_call(recommender, monkeypatch):
    stemmed, tag_stem = Counter(), Analyzer.tag_stem
    monkeypatch.setattr(Analyzer, "tag_stem", lambda self, key: stemmed.update([key]) or tag_stem(self, key))
    targets = ["rye", *(f"target{index}" for index in range(MAX_ALIASES // MAX_ALIASES_OF_A_TAG - 1))]
    aliases = {f"alias{index}": targets[index % len(targets)] for index in range(MAX_ALIASES)}
    found = recommender.suggest_tags_many([Post("new", "item", title="alias0")] * 40, aliases=aliases)
    assert all("rye" in tags_of(suggestions) for suggestions in found)
    assert {stemmed[alias] for alias in aliases} == {1}


@pytest.mark.parametrize("method", [None, "star", "autotag"])
@pytest.mark.parametrize("options", [{}, {"min_users": 2}, {"only_mine": True}])
def test_hits_with_a_thousand_tags_do_not_multiply_the_requests(recommender, rounds, method, options):
    recommender.add(
        Post(f"hoarder-{post}", "item", [f"t{post}x{tag}" for tag in range(1_000)], "rye", time=pinned.NOW)
        for post in range(20)
    )
    found = recommender.suggest_tags(user="user-0", title="rye", method=method, **options)
    assert "baking" in tags_of(found) or "rye" in tags_of(found)
    assert sum(len(request.stems) for request in sent(rounds, TagStatistics)) <= MAX_CHECKED
    assert sum(len(request.spellings) for request in sent(rounds, TagUsers)) <= MAX_CHECKED


def test_a_thousand_tags_with_one_stem_give_few_candidates(recommender):
    recommender.add([Post("hoarder", "item", ["rye" + "." * length for length in range(1, 1_001)])])
    found = []

    def record(query):
        found.extend((yield from fetch_candidates(query)).mentioned)
        return TagScores({})

    recommender.suggest_tags(title="rye", method=record)
    assert "rye" in found
    assert len(found) == 20
