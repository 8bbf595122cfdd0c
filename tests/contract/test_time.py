"""A post that is added without a time keeps the stored one, or gets the current one."""

from datetime import UTC, datetime

from tagrec_es import AddResult, Post
from tagrec_es.readers import read_posts
from tagrec_es.schema import records


def times(recommender):
    return {post.item: post.time for post in recommender.posts()}


def test_new_posts_get_the_current_time_and_keep_it_through_edits(rec):
    before = datetime.now(UTC)
    rec.add([Post("ada", "new"), Post("ada", "old", time=5), Post("ada", "undated", time=None)])
    first = times(rec)
    assert before <= first["new"] <= datetime.now(UTC)
    assert (first["old"].timestamp(), first["undated"]) == (5, None)
    assert rec.add(Post("ada", item) for item in first) == AddResult(unchanged=3)
    result = rec.add(Post("ada", item, ["edited"]) for item in first)
    assert (result.replaced, result.kept_private, times(rec)) == (3, 0, first)


def test_none_erases_a_time_and_the_post_stays_undated_when_it_is_copied_or_rebuilt(rec, open_recommender):
    rec.add([Post("ada", "1", time=5), Post("ada", "1", time=None)])
    rec.reindex()
    other = open_recommender("-copy")
    other.add(rec.posts())
    assert times(rec) == times(other) == {"1": None}


def test_a_later_post_of_one_batch_keeps_the_time_of_the_earlier(rec):
    rec.add([Post("ada", "1", time=5), Post("ada", "1", ["edited"])])
    assert list(rec.posts()) == [Post("ada", "1", ["edited"], time=5)]


def test_a_record_without_a_time_stays_undated(rec, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"user": "ada", "item": "1"}\n{"user": "ada", "item": "2", "x": 1}\n')
    (tmp_path / "b.csv").write_text("user,item,tags\nada,3,a\nada,3,b\n")
    for path in tmp_path.glob("[ab].*"):
        rec.add(read_posts(path))
    assert times(rec) == dict.fromkeys("123")


def test_a_new_post_is_analysed_once(rec, monkeypatch):
    analysed, words = [], records.words
    monkeypatch.setattr(records, "words", lambda text: analysed.append(text) or words(text))
    rec.add([Post("ada", "1", title="Kilns")])
    assert analysed == ["Kilns"]
