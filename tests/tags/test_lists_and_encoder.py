"""What a list of tags and an encoder cost, and how training and evaluation use them."""

from collections import Counter
from dataclasses import replace

import pytest

from tagrec_es import Post, Recommender, Tag
from tagrec_es.evaluation import evaluate_tags
from tagrec_es.meaning.encoder import Encoder
from tagrec_es.schema.analysis import Analyzer
from tagrec_es.snapshot.views import Router
from tagrec_es.tags.learned.meaning import COMMON_NAMES
from tagrec_es.tags.list_index import COMPARED
from tests.tags import pinned
from tests.tags.sites import QUERY, rotating_posts


@pytest.fixture
def encoded(monkeypatch):
    """Return a list that receives every text that is encoded."""
    texts, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, some: texts.extend(some) or encode(self, some))
    return texts


def test_a_long_list_is_indexed_once_and_not_for_each_call(monkeypatch):
    with Recommender(":memory:") as rec:
        rec.save_vocabulary(Tag(f"tag{n}", f"word{n}", [f"alias{n}"]) for n in range(5_000))
        rec.warm()
        rec.save_settings(alpha=0.5)
        stemmed, tag_stem = Counter(), Analyzer.tag_stem
        monkeypatch.setattr(
            Analyzer, "tag_stem", lambda self, key: stemmed.update([key]) or tag_stem(self, key)
        )
        for asked in ({"title": "alias4321"}, {"title": "word4321"}, {"prefix": "alias4321"}):
            assert [found.tag for found in rec.suggest_tags(aliases={"x": "y"}, **asked)] == ["tag4321"]
    assert stemmed.total() < 30


def test_a_first_call_encodes_a_bounded_number_of_tags_and_a_later_one_only_its_title(encoder, encoded):
    with Recommender(":memory:", settings={"encoder": encoder}) as rec:
        rec.add(Post("ada", str(post), [f"t{post}x{n}" for n in range(500)]) for post in range(10))
        rec.save_vocabulary(f"listed{n}" for n in range(5_000))
        assert [found.tag for found in rec.suggest_tags(title="listed4999")][:1] == ["listed4999"]
        assert len(encoded) < COMMON_NAMES + COMPARED + 50
        encoded.clear()
        rec.suggest_tags(title="Another title")
        rec.suggest_tags(title="For STaR", method="star")
        assert encoded == ["Another title"]


def test_an_encoder_adds_no_round_and_a_batch_gives_the_lists_of_single_calls(encoder, monkeypatch):
    rounds, retrieve = [], Router.retrieve
    monkeypatch.setattr(Router, "retrieve", lambda store, asked: rounds.append(1) or retrieve(store, asked))
    posts = [replace(post, tags=(), private_tags=(), time=pinned.NOW) for post in pinned.posts()[:8]]
    counts = []
    for model in (None, encoder):
        with Recommender(":memory:", settings={"encoder": model}) as rec:
            rec.add(pinned.posts()[8:100])
            rounds.clear()
            batch = rec.suggest_tags_many(posts)
            counts.append(len(rounds))
            assert batch == [rec.suggest_tags_many([post])[0] for post in posts]
    assert counts[0] == counts[1]


def test_training_reads_the_stored_vectors_and_its_ranker_outlasts_the_encoder(encoder, encoded):
    def best(rec):
        return rec.suggest_tags(**QUERY)[0].tag

    with Recommender(":memory:", settings={"encoder": encoder}) as rec, Recommender(":memory:") as plain:
        rec.add(rotating_posts())
        encoded.clear()
        assert rec.train().tags.kept
        assert "A note" not in encoded
        assert not rec.train().tags.kept
        with_encoder = rec.suggest_tags(**QUERY)
        plain.add(rotating_posts())
        plain.train()
        rec.reindex(encoder=False)
        assert best(rec) == best(plain) == "topic3a"
        plain.reindex(encoder=encoder)
        assert with_encoder[0].tag == best(plain) == "topic3a"
        assert rec.status().problems == plain.status().problems == ()


def test_training_takes_a_url_for_a_link_and_leaves_out_what_the_list_blocks():
    links = [replace(post, item=f"https://{post.user}.example/{post.item}") for post in rotating_posts()]
    keyed = [
        replace(post, item=str(n), url=post.item, tags=(*post.tags, "ifttt")) for n, post in enumerate(links)
    ]
    rankers = []
    for posts in (links, keyed):
        with Recommender(":memory:") as rec:
            rec.add(posts)
            rec.save_vocabulary([Tag("ifttt", blocked=True)])
            assert rec.train().tags.kept
            rankers.append(rec._connection.store.load("tag-ranker"))
    assert rankers[0] == rankers[1]


def test_an_evaluation_uses_the_stores_list_and_encoder_unless_it_is_given_others(encoder):
    posts = [Post("ada", str(n), ["old", "ifttt"], "Notes", time=n) for n in range(4)]
    posts.append(Post("bo", "new", ["hounds", "ifttt"], "My puppy barks", time=9))

    def last_answer(**options):
        [answer] = evaluate_tags(rec, methods=["default"], **options).answers["default"]
        return list(answer.listed), list(answer.expected)

    with Recommender(":memory:", settings={"encoder": encoder}) as rec:
        rec.add(posts)
        rec.save_vocabulary([Tag("dogs", aliases=["hounds"]), Tag("ifttt", blocked=True)])
        assert last_answer() == (["dogs"], ["dogs"])
        assert last_answer(settings={"encoder": None}) == ([], ["dogs"])
        assert last_answer(vocabulary=["puppy"]) == (["puppy"], ["hounds", "ifttt"])
